package script

import (
	"cmp"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/kube"
)

// A poolField gives the index of one pool key's field in each struct that has it.
type poolField struct{ edit, pool, object int }

var poolFields = findPoolFields()

func findPoolFields() (fields []poolField) {
	for _, key := range spec.Keys(reflect.TypeFor[spec.PoolEdit]()) {
		name := key.Field.Name
		if key.Field.Tag.Get("spec") == "-" {
			continue
		}
		pool, inPool := reflect.TypeFor[spec.Pool]().FieldByName(name)
		object, inObject := reflect.TypeFor[api.NodePoolSpec]().FieldByName(cmp.Or(key.Field.Tag.Get("spec"), name))
		if !inPool || !inObject {
			panic("the pool key " + key.Name + " needs a field " + name + " in spec.Pool and in api.NodePoolSpec")
		}
		fields = append(fields, poolField{key.Field.Index[0], pool.Index[0], object.Index[0]})
	}
	return fields
}

// NodePoolSpec returns the object's spec for a pool in a cluster of this release.
func NodePoolSpec(p *spec.Pool, cluster api.Release) api.NodePoolSpec {
	out := api.NodePoolSpec{Release: cmp.Or(p.Release, cluster), Inputs: p.Inputs}
	pool, object := reflect.ValueOf(p).Elem(), reflect.ValueOf(&out).Elem()
	for _, f := range poolFields {
		object.Field(f.object).Set(pool.Field(f.pool))
	}
	return out
}

// EditPool applies a change to a NodePool's spec.
func (s *Script) EditPool(c *spec.Change, p *api.NodePoolSpec) {
	p.Inputs = s.Apply(c, spec.PoolScope, p.Inputs)
	for _, v := range c.Set {
		if v.Name == api.InputRelease {
			p.Release, _ = api.ParseRelease(v.Value) // New has checked it
		}
	}
	if c.Edit.Replicas != nil {
		p.Autoscale = api.Autoscale{} // a NodePool has one or the other
	}
	edit, object := reflect.ValueOf(&c.Edit).Elem(), reflect.ValueOf(p).Elem()
	for _, f := range poolFields {
		if value := edit.Field(f.edit); !value.IsNil() {
			object.Field(f.object).Set(value.Elem())
		}
	}
}

// EditCluster applies a change to a HostedCluster's spec.
func (s *Script) EditCluster(c *spec.Change, cluster *api.HostedClusterSpec) {
	cluster.Inputs = s.Apply(c, spec.ClusterScope, cluster.Inputs)
	cluster.Release = cmp.Or(c.ControlPlane, cluster.Release)
}

// Apply returns values with the change's inputs of one scope set.
func (s *Script) Apply(c *spec.Change, scope spec.Scope, values kube.Map) kube.Map {
	if !s.Sets(c, scope) {
		return values
	}
	return values.WithAll(func(yield func(string, string) bool) {
		for _, v := range c.Set {
			if v.Name != api.InputRelease && s.scopeOf(v.Name) == scope && !yield(v.Name, v.Value) {
				return
			}
		}
	})
}

// Sets reports whether the change sets an input of this scope.
func (s *Script) Sets(c *spec.Change, scope spec.Scope) bool {
	return slices.ContainsFunc(c.Set, func(v spec.Value) bool { return s.scopeOf(v.Name) == scope })
}

// acts yields the keys by which a change does something, with their values.
func acts(c *spec.Change) iter.Seq2[spec.Key, reflect.Value] {
	return func(yield func(spec.Key, reflect.Value) bool) {
		fields := reflect.ValueOf(c).Elem()
		for _, key := range spec.Keys(fields.Type()) {
			value := fields.FieldByIndex(key.Field.Index)
			if key.On != "" && !value.IsZero() && !yield(key, reflect.Indirect(value)) {
				return
			}
		}
	}
}

// Describe says what a change does, in a scenario's own keys.
func Describe(c *spec.Change) string {
	var parts []string
	for key, value := range acts(c) {
		switch key.Name {
		case "set":
			for _, v := range c.Set {
				if v.Value == "" {
					parts = append(parts, "unset "+v.Name)
				} else {
					parts = append(parts, v.Name+" = "+v.Value)
				}
			}
		case "create":
			parts = append(parts, "create a pool")
		case "delete":
			parts = append(parts, "delete the pool")
		default:
			parts = append(parts, fmt.Sprintf("%s = %v", key.Name, value))
		}
	}
	return strings.Join(parts, ", ")
}

// Label names a change or fault as a scenario's reader would.
func Label(kind, name string, index int) string {
	if name != "" {
		return name
	}
	return fmt.Sprintf("%s %d", kind, index+1)
}
