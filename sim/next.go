package sim

import "time"

// NextEventAt returns a time before which no event is due, or Never if none is left. It lets a caller
// keep another clock in step. A timer that has been stopped can make it earlier than it need be.
func (k *Kernel) NextEventAt() time.Duration {
	switch h := *k.queue.earliest(); {
	case k.queue.next < len(k.queue.present):
		return k.now
	case len(h) > 0:
		return h[0].at
	}
	return Never
}
