package apiserver

import (
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
	"github.com/rollsim/rollsim/sim/host/internal/apiserver/ownership"
)

// update stores an edit. If the object changes while a webhook runs, it starts again, as a real server does.
func (s *Server) update(c *call, edit edit) (*object, error) {
	for {
		stored, err := s.find(c)
		if err != nil {
			return nil, err
		}
		content, err := s.revise(c, stored, edit)
		if err != nil {
			return nil, err
		}
		if current, _ := s.find(c); current != stored {
			continue
		}
		switch {
		case c.dryRun:
			return newObject(c.storage, content), nil
		case c.released(content):
			// The write that lets an object go is answered, but never stored.
			s.commit(c, watch.Deleted, stored, shallowCopy(stored.Object))
			return newObject(c.storage, content), nil
		case unchanged(content, stored.Object):
			return stored, nil
		case c.name == definitions && !jsonmap.EqualExcept(content, stored.Object, "metadata"):
			return nil, unsupported("changing more than the metadata of the CRD %s while it runs", c.Name)
		default:
			return s.commit(c, watch.Modified, stored, content), nil
		}
	}
}

// revise takes an edit through admission and validation, and gives what is to be stored.
func (s *Server) revise(c *call, stored *object, edit edit) (jsonmap.Map, error) {
	live, err := s.view(stored, c.version)
	if err != nil {
		return nil, err
	}
	content, err := edit(live.Object)
	if err != nil {
		return nil, err
	}
	if content, err = s.mutate(c, admissionv1.Update, content, live); err != nil {
		return nil, err
	}
	if err := c.checkResourceVersion(access(content).GetResourceVersion(), live); err != nil {
		return nil, err
	}
	content = c.prepareUpdate(content, live)
	if err := s.validate(c, admissionv1.Update, content, live); err != nil {
		return nil, err
	}
	return s.toStorage(c, content)
}

func (c *call) checkResourceVersion(sent string, live *object) error {
	if sent == "" && (c.custom() || c.is(needsResourceVersion)) {
		return c.invalid(field.Invalid(field.NewPath("metadata", "resourceVersion"), 0, "must be specified for an update"))
	}
	if sent != "" && sent != live.GetResourceVersion() {
		return c.conflict("the object has been modified; please apply your changes to the latest version and try again")
	}
	return nil
}

// prepareUpdate puts back what this endpoint may not change, and counts the generation.
func (c *call) prepareUpdate(content jsonmap.Map, live *object) jsonmap.Map {
	metadata, old := metadataOf(content), metadataOf(live.Object)
	switch {
	case c.Subresource == status && c.custom():
		sent := content
		content = shallowCopy(live.Object)
		jsonmap.CopyKey(content, sent, status)
		jsonmap.CopyKey(metadataOf(content), metadata, "managedFields")
		return content
	case c.Subresource == status:
		jsonmap.CopyKey(content, live.Object, "spec")
	case c.hasStatus:
		jsonmap.CopyKey(content, live.Object, status)
	}
	if c.name == namespaces {
		jsonmap.CopyKey(content, live.Object, "spec")
	}
	for _, name := range []string{"generation", "resourceVersion", "creationTimestamp"} {
		jsonmap.CopyKey(metadata, old, name)
	}
	if live.deleting() {
		jsonmap.CopyKey(metadata, old, "deletionTimestamp")
	}
	for _, name := range []string{"uid", "deletionGracePeriodSeconds"} {
		if metadata[name] == nil {
			jsonmap.CopyKey(metadata, old, name)
		}
	}
	if c.Subresource != status && c.countsGenerations() {
		// A Deployment's annotations count, because they are copied to its ReplicaSets.
		annotated := c.name == deployments && !jsonmap.Equal(metadata["annotations"], old["annotations"])
		if annotated || !jsonmap.EqualExcept(content, live.Object, "metadata") {
			metadata["generation"] = live.GetGeneration() + 1
		}
	}
	return content
}

func unchanged(content, stored jsonmap.Map) bool {
	return jsonmap.EqualExcept(content, stored, "metadata") && sameMetadata(content, stored) && ownership.SameButForTimes(content, stored)
}
