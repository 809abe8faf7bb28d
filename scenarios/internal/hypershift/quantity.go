package hypershift

import (
	"math/big"
	"strings"

	"github.com/rollsim/rollsim/scenarios/internal/lazy"
)

var quantityForm = lazy.Regexp(`^\+?([0-9]{1,30}\.?[0-9]{0,30}|\.[0-9]{1,30})([KMGTPE]i|[kMGTPE])?$`)

// anyQuantity follows resource.ParseQuantity, which takes signs, exponents and fractions' suffixes too.
var anyQuantity = lazy.Regexp(`^[+-]?[0-9.]+([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$`)

// quantity follows resource.Quantity's String, which keeps a quantity binary or decimal:
// 8192Mi is 8Gi, and 8589934592 is not. It leaves other forms as they are.
func quantity(s string) string {
	m := quantityForm().FindStringSubmatch(s)
	if m == nil {
		return s
	}
	base, suffixes := big.NewRat(1000, 1), []string{"", "k", "M", "G", "T", "P", "E"}
	if strings.HasSuffix(m[2], "i") {
		base, suffixes = big.NewRat(1024, 1), []string{"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"}
	}
	value, _ := new(big.Rat).SetString(m[1]) // the pattern admits only numbers
	power := 0
	for ; suffixes[power] != m[2]; power++ {
		value.Mul(value, base)
	}
	if !value.IsInt() {
		return s
	}
	for power = 0; power+1 < len(suffixes) && value.Sign() > 0 && new(big.Rat).Quo(value, base).IsInt(); power++ {
		value.Quo(value, base)
	}
	return value.RatString() + suffixes[power]
}
