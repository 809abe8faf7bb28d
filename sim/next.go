package sim

import "time"

// Next returns a time before which no event is due, or Never if none is left. It lets a caller
// keep another clock in step. A timer that has been stopped can make it earlier than it need be.
func (k *Kernel) Next() time.Duration {
	switch q := &k.queue; {
	case q.next < len(q.present):
		return k.now
	case len(q.heap) > 0:
		return q.heap[0].at
	}
	return Never
}
