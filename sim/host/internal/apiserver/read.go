package apiserver

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	storageerrors "k8s.io/apiserver/pkg/storage"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
)

func (s *Server) respond(c *call, code int, o *object) (Response, error) {
	o, err := s.view(o, c.version)
	if err != nil {
		return Response{}, err
	}
	return Response{Code: code, Body: s.render(c, o)}, nil
}

func (s *Server) render(c *call, o *object) []byte {
	if c.MetadataOnly {
		return s.encoder.Encode(o.partial())
	}
	return s.json(o)
}

type selector struct {
	labels labels.Selector
	fields fields.Requirements
}

func (s selector) empty() bool { return s.labels.Empty() && len(s.fields) == 0 }

func (c *call) parseSelector() (selector, error) {
	byLabel, err := labels.Parse(c.Query.Get("labelSelector"))
	if err != nil {
		return selector{}, apierrors.NewBadRequest(err.Error())
	}
	byField, err := fields.ParseSelector(c.Query.Get("fieldSelector"))
	if err != nil {
		return selector{}, apierrors.NewBadRequest(err.Error())
	}
	return c.newSelector(byLabel, byField)
}

func (v *version) newSelector(byLabel labels.Selector, byField fields.Selector) (selector, error) {
	s := selector{labels: byLabel, fields: byField.Requirements()}
	for _, r := range s.fields {
		if r.Field != "metadata.name" && r.Field != "metadata.namespace" && !slices.Contains(v.selectable, r.Field) {
			return s, apierrors.NewBadRequest("field label not supported: " + r.Field)
		}
	}
	return s, nil
}

// selected returns an object in the call's version, or nil if the call does not ask for it.
func (s *Server) selected(c *call, selector selector, o *object) (*object, error) {
	if c.Namespace != "" && o.key.Namespace != c.Namespace || !selector.labels.Matches(o.labels) {
		return nil, nil
	}
	o, err := s.view(o, c.version)
	if err != nil {
		return nil, err
	}
	for _, r := range selector.fields {
		if (o.fieldValue(r.Field) == r.Value) == (r.Operator == "!=") {
			return nil, nil
		}
	}
	return o, nil
}

func (o *object) fieldValue(label string) string {
	irregular := irregularFields[o.version.name][label]
	value := jsonmap.At[any](o.Object, strings.Split(cmp.Or(irregular.path, label), ".")...)
	if value == nil {
		return irregular.absent
	}
	return fmt.Sprint(value)
}

func (s *Server) selectAll(c *call, selector selector, objects map[types.NamespacedName]*object) ([]*object, error) {
	var found []*object
	for _, o := range inNamespace(objects, c.Namespace) {
		o, err := s.selected(c, selector, o)
		if err != nil {
			return nil, err
		}
		if o != nil {
			found = append(found, o)
		}
	}
	return found, nil
}

// parseRevision gives the query's resourceVersion, or 0 for none.
func (s *Server) parseRevision(c *call) (uint64, error) {
	revision, err := strconv.ParseUint(cmp.Or(c.Query.Get("resourceVersion"), "0"), 10, 64)
	if err != nil {
		return 0, apierrors.NewBadRequest("invalid resource version: " + err.Error())
	}
	if revision > s.revision {
		return 0, storageerrors.NewTooLargeResourceVersionError(revision, s.revision, 1)
	}
	return revision, nil
}

// A page is the part of a list that a call asks for. All pages of a list are of one revision.
type page struct {
	revision uint64
	after    types.NamespacedName
	limit    int
}

func (s *Server) parsePage(c *call) (page, error) {
	p := page{revision: s.revision}
	asked, err := s.parseRevision(c)
	if err != nil {
		return p, err
	}
	if p.limit, err = strconv.Atoi(cmp.Or(c.Query.Get("limit"), "0")); err != nil {
		return p, apierrors.NewBadRequest("invalid limit: " + err.Error())
	}
	if c.Query.Get("resourceVersion") == "0" {
		p.limit = 0 // A real server answers these from its watch cache, whole.
	}
	match := metav1.ResourceVersionMatch(c.Query.Get("resourceVersionMatch"))
	if asked > 0 && (match == metav1.ResourceVersionMatchExact || match == "" && p.limit > 0) {
		p.revision = asked
	}
	if token := c.Query.Get("continue"); token != "" {
		revision, key, _ := strings.Cut(token, "/")
		p.after.Namespace, p.after.Name, _ = strings.Cut(key, "/")
		if p.revision, err = strconv.ParseUint(revision, 10, 64); err != nil || p.after.Name == "" {
			return p, apierrors.NewBadRequest("continue key is not valid: " + token)
		}
	}
	return p, nil
}

// at returns the objects as they were at a revision.
func (t *table) at(revision uint64) (map[types.NamespacedName]*object, error) {
	if revision < t.forgotten {
		return nil, tooOld(revision, t)
	}
	objects := maps.Clone(t.objects)
	for _, change := range slices.Backward(t.history) {
		if change.revision <= revision {
			break
		}
		if change.previous == nil {
			delete(objects, change.current.key)
		} else {
			objects[change.current.key] = change.previous
		}
	}
	return objects, nil
}

func (s *Server) list(c *call) (Response, error) {
	selector, err := c.parseSelector()
	if err != nil {
		return Response{}, err
	}
	page, err := s.parsePage(c)
	if err != nil {
		return Response{}, err
	}
	objects, err := s.table(c.resource).at(page.revision)
	if err != nil {
		return Response{}, err
	}
	items, err := s.selectAll(c, selector, objects)
	if err != nil {
		return Response{}, err
	}
	if page.after.Name != "" {
		items = slices.DeleteFunc(items, func(o *object) bool { return compareKeys(o.key, page.after) <= 0 })
	}
	metadata := jsonmap.Map{"resourceVersion": fmt.Sprint(page.revision)}
	if page.limit > 0 && len(items) > page.limit {
		if selector.empty() {
			metadata["remainingItemCount"] = int64(len(items) - page.limit)
		}
		items = items[:page.limit]
		metadata["continue"] = fmt.Sprintf("%d/%s", page.revision, items[page.limit-1].key)
	}
	return s.listResponse(c, metadata, items), nil
}

func (s *Server) listResponse(c *call, metadata jsonmap.Map, items []*object) Response {
	apiVersion, kind := c.apiVersion, c.listKind
	if c.MetadataOnly {
		apiVersion, kind = "meta.k8s.io/v1", "PartialObjectMetadataList"
	}
	body := fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,"metadata":%s,"items":[`, apiVersion, kind, jsonmap.Encode(metadata))
	for i, o := range items {
		if i > 0 {
			body = append(body, ',')
		}
		body = append(body, s.render(c, o)...)
	}
	return Response{Code: http.StatusOK, Body: append(body, "]}"...)}
}
