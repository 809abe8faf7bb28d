module github.com/rollsim/rollsim/bench/akita

go 1.27.0

require (
	github.com/rollsim/rollsim v0.0.0
	github.com/sarchlab/akita/v5 v5.7.0
)

require golang.org/x/exp v0.0.0-20261121134650-e1094eeca1b5 // indirect

replace github.com/rollsim/rollsim => ../..
