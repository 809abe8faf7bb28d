package forecast

// An Account is what the dumps tell of one pool, and a run cannot. Shards store it under these field names.
type Account struct {
	Edits []Edit `json:",omitempty"`
	// Refused says why the API server would not accept an edit. The scenario leaves that object as it was.
	Refused string `json:",omitempty"`
	// Halted says why the pool's controller will stop short of a rollout. The scenario leaves the pool as it was.
	Halted string `json:",omitempty"`
	// Condition is what the cluster shows while the pool is held back, such as "ValidMachineConfig=False".
	Condition string `json:",omitempty"`
	// Notes are short remarks that change no verdict.
	Notes []string `json:",omitempty"`
}

// An Edit is one field that differs between the dumps, in the user's terms.
type Edit struct {
	// Cause is the input of the scenario that the field feeds, or "release". It is empty if there is none.
	Cause  string
	Object string // "KIND NAMESPACE/NAME"
	Field  string
	// From and To are empty for a field that is absent, and both are if the values are secret or long.
	From, To string
}

// A Gap is something that may roll nodes which belong to no pool of the scenario.
type Gap struct {
	Why    string
	Supply string // how to settle it
	// InBefore or InAfter is true if a part of that dump could not be read. A pool that it lacks may yet exist.
	InBefore, InAfter bool `json:",omitempty"`
}

// Account returns the account of a pool, named "CLUSTER/POOL", to add to.
func (f *Forecast) Account(pool string) *Account {
	if f.Accounts == nil {
		f.Accounts = map[string]*Account{}
	}
	if f.Accounts[pool] == nil {
		f.Accounts[pool] = &Account{}
	}
	return f.Accounts[pool]
}
