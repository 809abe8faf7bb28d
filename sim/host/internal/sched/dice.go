package sched

import (
	"hash/fnv"
	"math/rand/v2"
	"sync"
	"time"
)

// Dice gives each key a random stream of its own, so a draw for one purpose
// never shifts the draws for another. That keeps a run much the same when one of
// its faults is taken away.
type Dice struct {
	seed    int64
	mu      sync.Mutex
	streams map[uint64]*rand.PCG
}

// NewDice returns the streams of a seed.
func NewDice(seed int64) *Dice { return &Dice{seed: seed, streams: map[uint64]*rand.PCG{}} }

// Uint64 returns the next draw for the key.
func (d *Dice) Uint64(key ...string) uint64 {
	hash := fnv.New64a()
	for _, part := range key {
		hash.Write([]byte(part))
		hash.Write([]byte{0})
	}
	id := hash.Sum64()

	d.mu.Lock()
	defer d.mu.Unlock()
	stream := d.streams[id]
	if stream == nil {
		stream = rand.NewPCG(uint64(d.seed), id)
		d.streams[id] = stream
	}
	return stream.Uint64()
}

// Float returns the next draw for the key, from 0 up to but excluding 1.
func (d *Dice) Float(key ...string) float64 { return float64(d.Uint64(key...)>>11) / (1 << 53) }

// Between returns the next draw for the key, from low to high.
func (d *Dice) Between(low, high time.Duration, key ...string) time.Duration {
	if high <= low {
		return low
	}
	return low + time.Duration(d.Float(key...)*float64(high-low))
}
