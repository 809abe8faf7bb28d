package scenarios

import "github.com/rollsim/rollsim/scenarios/internal/document"

// A Key is what --set, --sweep or a variant's override can edit. Its Path has
// NAME where it takes the name of a table, as in "change.NAME.at". The keys of a
// pool, and those by which a change acts, have a Summary.
type Key = document.Key

// Keys lists them, table by table.
func Keys() []Key { return document.Keys() }
