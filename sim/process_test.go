package sim_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/sim"
)

func newKernel(t *testing.T) (k *sim.Kernel, note func(string), notes *[]string) {
	k, notes = &sim.Kernel{}, new([]string)
	t.Cleanup(k.Close)
	return k, func(s string) { *notes = append(*notes, fmt.Sprintf("%s@%d", s, k.Now())) }, notes
}

func TestProcessesInterleaveWhereTheySleep(t *testing.T) {
	k, note, notes := newKernel(t)
	outer := k.Go(func() {
		note("outer")
		k.Go(func() {
			note("inner")
			k.Sleep(1)
			note("inner")
		})
		k.Sleep(2)
		note("outer")
	})
	note("caller")
	assert.False(t, outer.Done())
	require.NoError(t, k.Run(sim.Never))
	assert.True(t, outer.Done())
	assert.Equal(t, []string{"outer@0", "inner@0", "caller@0", "inner@1", "outer@2"}, *notes)
}

func TestKillRunsDeferredCallsWhichCannotSleep(t *testing.T) {
	for name, from := range map[string]func(k *sim.Kernel, kill func()){
		"an event":  func(k *sim.Kernel, kill func()) { k.At(3, kill) },
		"a process": func(k *sim.Kernel, kill func()) { k.Go(func() { k.Sleep(3); kill(); k.Sleep(0) }) },
	} {
		k, note, notes := newKernel(t)
		p := k.Go(func() {
			defer note("outer")
			defer func() {
				note("inner")
				k.Sleep(1)
				note("slept")
			}()
			k.Sleep(10)
			note("woke")
		})
		from(k, func() { p.Kill(); p.Kill() })
		require.NoError(t, k.Run(sim.Never), name)
		assert.Equal(t, []string{"inner@3", "outer@3"}, *notes, name)
		assert.True(t, p.Done(), name)
		assert.EqualValues(t, 3, k.Now(), name)
	}
}

func TestRecoverDoesNotUndoAKill(t *testing.T) {
	k, note, notes := newKernel(t)
	k.Go(func() {
		func() {
			defer func() { _ = recover() }()
			k.Sleep(1)
		}()
		k.Sleep(1)
		note("survived")
	}).Kill()
	require.NoError(t, k.Run(sim.Never))
	assert.Empty(t, *notes)
}

func TestAnOldHandleCannotKillItsSuccessor(t *testing.T) {
	k, note, notes := newKernel(t)
	old := k.Go(func() { k.Sleep(1) })
	old.Kill()
	k.Go(func() { k.Sleep(5); note("woke") }) // on the same coroutine
	old.Kill()
	sim.Process{}.Kill()
	require.NoError(t, k.Run(sim.Never))
	assert.Equal(t, []string{"woke@5"}, *notes)
}

func explode() { panic([]string{"boom"}) }

func TestAPanicEndsTheRunWithItsStack(t *testing.T) {
	k, note, notes := newKernel(t)
	k.Go(func() { k.Sleep(1); explode() })
	k.At(2, func() { note("later") })
	var failure *sim.PanicError
	require.ErrorAs(t, k.Run(sim.Never), &failure)
	assert.Equal(t, "[boom]", failure.Value)
	assert.Contains(t, failure.Error(), "sim_test.explode")
	assert.Empty(t, *notes)
}

func TestSleepOutsideAProcessPanics(t *testing.T) {
	k, _, _ := newKernel(t)
	k.Go(func() { k.Sleep(1) })
	assert.PanicsWithValue(t, "sim: Sleep outside a process", func() { k.Sleep(1) })
}

func TestCloseLeavesNoGoroutine(t *testing.T) {
	before, unwound := runtime.NumGoroutine(), 0
	var k sim.Kernel
	for _, d := range []time.Duration{1, 100, sim.Never} {
		for range 10 {
			k.Go(func() {
				defer func() {
					if unwound++; k.Now() > 1 {
						k.Go(func() { k.Sleep(1) }) // started while closing
					}
				}()
				k.Sleep(d)
			})
		}
	}
	require.NoError(t, k.Run(10))
	require.Greater(t, runtime.NumGoroutine(), before+20)
	k.Close()
	assert.Equal(t, 30, unwound)
	assert.LessOrEqual(t, runtime.NumGoroutine(), before)
}

func TestABurstOfProcessesIsNotKept(t *testing.T) {
	before, ended := runtime.NumGoroutine(), 0
	var k sim.Kernel
	for i := range 2000 {
		k.Go(func() {
			defer func() { ended++ }()
			k.Sleep([]time.Duration{3, 1, 2, sim.Never}[i%4])
		})
	}
	require.NoError(t, k.Run(10))
	assert.Less(t, runtime.NumGoroutine(), before+1000)
	k.Close()
	assert.Equal(t, 2000, ended)
	assert.LessOrEqual(t, runtime.NumGoroutine(), before)
}
