package scenarios

import "github.com/rollsim/rollsim/scenarios/internal/document"

// A Key is what --set, --sweep or a variant's override can edit. It has two strings.
// Path has NAME where it takes the name of a table, as in "change.NAME.at". Summary
// is empty but for the keys of a pool, and those by which a change acts.
type Key = document.Key

// Keys lists every key that can be edited, table by table.
func Keys() []Key { return document.Keys() }
