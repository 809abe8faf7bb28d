package spec

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim"
)

// Check refuses, with an [*Error], a world that no scenario file could describe.
// model.New calls it, and goes on to check what the selectors match.
func (w *World) Check() error {
	if w == nil {
		return refuse("", "it is nil")
	}
	c, err := newChecker(w.Inputs)
	if err != nil {
		return err
	}
	if len(w.Clusters)+len(w.Windows) == 0 {
		return refuse("", "the scenario has no fleet; add a [[cluster]] with a [[cluster.pool]], or a [[windows]]")
	}
	clusters := nameSet{} // hosted and Windows clusters share one set of names
	err = cmp.Or(
		c.keys(reflect.ValueOf(w).Elem()),
		c.startingValues(w.Operator, OperatorScope),
		checkEach(InClusters, w.Clusters, clusters, c.cluster),
		checkEach(InWindows, w.Windows, clusters, c.windows),
		checkEach(InChanges, w.Changes, nameSet{}, c.change),
		w.checkWorkloads(c),
		checkEach(InFaults, w.Faults, nameSet{}, c.fault),
	)
	if err != nil {
		return err
	}
	return nil // and not a nil *Error
}

// A checker's methods each return the first error in one part of a world, or nil.
type checker struct {
	scopes map[string]Scope // by input
}

// A nameSet holds the names that are taken in one list.
type nameSet map[string]bool

// take refuses a name that is taken. What has no name takes none.
func (s nameSet) take(name, key, plural string) *Error {
	if name != "" && s[name] {
		return refuse(key, "two %s are named %q", plural, name)
	}
	s[name] = true
	return nil
}

func checkEach[T any](section Section, list []T, names nameSet, check func(*T, nameSet) *Error) *Error {
	for i := range list {
		if err := check(&list[i], names); err != nil {
			err.Section, err.Index = section, i
			return err
		}
	}
	return nil
}

// keys checks each declared field of a struct. A zero stands for a key that is absent.
func (c checker) keys(table reflect.Value) *Error {
	keys := Keys(table.Type())
	for i := range keys {
		key := &keys[i] // a search checks a world for each history, and a Key is large
		v := table.FieldByIndex(key.Field.Index)
		if v.IsZero() && !slices.Contains(key.Options, "required") {
			continue
		}
		if err := c.value(v, key.Options); err != nil {
			return err.under(key.Name)
		}
	}
	return nil
}

// value checks what one key holds. It needs an addressable value.
func (c checker) value(v reflect.Value, options []string) *Error {
	v = reflect.Indirect(v)
	switch value := v.Addr().Interface().(type) {
	case *Pool:
		return c.pool(value)
	case *[]Value:
		return c.values(*value)
	case *Where:
		return c.where(value)
	case *sim.Distribution:
		return cmp.Or(checkScalar(reflect.ValueOf(value.Low())), checkScalar(reflect.ValueOf(value.High())))
	case *api.Autoscale:
		if value.Min > value.Max {
			return refuse("", "min, %d, is more than max, %d", value.Min, value.Max)
		}
	}
	if v.Kind() == reflect.Slice {
		for i := range v.Len() {
			if err := c.value(v.Index(i), options); err != nil {
				return err
			}
		}
		return nil
	}
	if v.Kind() == reflect.Struct && len(Keys(v.Type())) > 0 {
		return c.keys(v)
	}
	if v.IsZero() && slices.Contains(options, "positive") {
		return refuse("", "must be more than zero")
	}
	return checkScalar(v, options...)
}

func checkScalar(v reflect.Value, options ...string) *Error {
	err := CheckValue(v, options...)
	if err == nil {
		return nil
	}
	shown := fmt.Sprint(v)
	if v.Kind() == reflect.String {
		shown = strconv.Quote(shown)
	}
	return refuse("", "%s %v", shown, err)
}

func (c checker) cluster(cluster *Cluster, names nameSet) *Error {
	err := cmp.Or(
		c.keys(reflect.ValueOf(cluster).Elem()),
		c.startingValues(cluster.Inputs, ClusterScope),
		cluster.conflicts(),
		names.take(cluster.Name, "name", "clusters"),
	)
	if err != nil {
		return err
	}
	pools := nameSet{}
	for i := range cluster.Pools {
		p := &cluster.Pools[i]
		if err := cmp.Or(c.pool(p), cluster.CheckPool(p), pools.take(p.Name, "name", "pools of one cluster")); err != nil {
			if p.Name == "" {
				return err.under("pool")
			}
			err.Pool = p.Name
			return err
		}
	}
	return nil
}

// A poolKey is a key of [PoolEdit], with the index of its field in [Pool].
type poolKey struct {
	*Key
	field int
}

var poolKeys = sync.OnceValue(func() (keys []poolKey) {
	for _, key := range Keys(reflect.TypeFor[PoolEdit]()) {
		field, _ := reflect.TypeFor[Pool]().FieldByName(key.Field.Name)
		keys = append(keys, poolKey{&key, field.Index[0]})
	}
	return keys
})

// pool checks each of a pool's keys by its declaration in [PoolEdit].
func (c checker) pool(p *Pool) *Error {
	fields := reflect.ValueOf(p).Elem()
	for _, key := range poolKeys() {
		v := fields.Field(key.field)
		if _, choices := Choices(v.Type()); v.IsZero() && choices == nil {
			continue // zero is a value of every key, unless it has a list of values
		}
		if err := c.value(v, key.Options); err != nil {
			return err.under(key.Name)
		}
	}
	if p.ForClusterAPI != nil {
		if err := c.pool(p.ForManager(ClusterAPI)); err != nil {
			return err
		}
	}
	return cmp.Or(c.keys(fields), c.startingValues(p.Inputs, PoolScope), p.conflicts())
}

func (c checker) windows(w *WindowsCluster, names nameSet) *Error {
	if len(w.Sets) == 0 && w.BYOH == 0 {
		return refuse("", "Windows cluster %q needs machine_sets or byoh", w.Name)
	}
	sets := nameSet{BYOHSet: w.BYOH > 0}
	for _, set := range w.Sets {
		if err := sets.take(set.Name, "machine_sets", "sets"); err != nil {
			return err
		}
	}
	return cmp.Or(
		c.keys(reflect.ValueOf(w).Elem()),
		c.startingValues(w.Inputs, WindowsScope),
		names.take(w.Name, "name", "clusters"),
	)
}

func (c checker) change(change *Change, names nameSet) *Error {
	fields := reflect.ValueOf(change).Elem()
	return cmp.Or(names.take(change.Name, "name", "changes"), c.keys(fields), change.conflicts())
}

func (c checker) fault(f *Fault, names nameSet) *Error {
	fields := reflect.ValueOf(f).Elem()
	var given []string
	for _, key := range Keys(fields.Type()) {
		if !fields.FieldByIndex(key.Field.Index).IsZero() {
			given = append(given, key.Name)
		}
	}
	if f.Kind == Capacity {
		given = append(given, "max_machines") // no room at all is a capacity too
	}
	return cmp.Or(names.take(f.Name, "name", "faults"), c.keys(fields), f.Kind.CheckKeys(given), f.conflicts())
}
