package v1

import "k8s.io/apimachinery/pkg/runtime"

// DeepCopy returns a copy that shares no memory. Spec and status hold only plain values, so it needs no generator.
func (d *Database) DeepCopy() *Database {
	out := *d
	d.DeepCopyInto(&out.ObjectMeta)
	return &out
}

// DeepCopyObject implements runtime.Object.
func (d *Database) DeepCopyObject() runtime.Object { return d.DeepCopy() }

// DeepCopyObject implements runtime.Object.
func (l *DatabaseList) DeepCopyObject() runtime.Object {
	out := &DatabaseList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for _, item := range l.Items {
		out.Items = append(out.Items, *item.DeepCopy())
	}
	return out
}
