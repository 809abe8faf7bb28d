package sim

// Current returns the running process. Outside one, it returns a process that is done.
func (k *Kernel) Current() Process {
	if k.current == nil {
		return Process{}
	}
	return Process{k.current, k.current.job}
}

// Wake cuts a process's sleep short. It resumes in an event of its own, at the present time.
// Waking a process that has ended, or the one that is running, does nothing.
func (p Process) Wake() {
	if !p.Done() && !p.co.killed && p.co != p.co.kernel.current {
		p.co.wake.Set(p.co.kernel.now)
	}
}
