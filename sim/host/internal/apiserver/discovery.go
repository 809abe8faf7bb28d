package apiserver

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubeversion "k8s.io/apimachinery/pkg/version"
)

// discover answers in the older, unaggregated form of discovery, which every client accepts.
func (c *catalog) discover(path string) (Response, error) {
	var answer any
	switch parts := strings.Split(strings.Trim(path, "/"), "/"); {
	case len(parts) == 1 && parts[0] == "version":
		answer = kubeversion.Info{Major: "1", Minor: "35", GitVersion: "v1.35.4"}
	case len(parts) == 1 && parts[0] == "api":
		answer = metav1.APIVersions{TypeMeta: discoveryType("APIVersions"), Versions: []string{"v1"}}
	case len(parts) == 1 && parts[0] == "apis":
		answer = metav1.APIGroupList{TypeMeta: discoveryType("APIGroupList"), Groups: c.groups()}
	case len(parts) == 2 && parts[0] == "api", len(parts) == 3 && parts[0] == "apis":
		groupVersion, _ := schema.ParseGroupVersion(strings.Join(parts[1:], "/"))
		if !slices.Contains(c.groupVersions, groupVersion) {
			return Response{}, apierrors.NewGenericServerResponse(http.StatusNotFound, "get", schema.GroupResource{}, "", "", 0, false)
		}
		answer = metav1.APIResourceList{
			TypeMeta: discoveryType("APIResourceList"), GroupVersion: groupVersion.String(), APIResources: c.resourcesIn(groupVersion),
		}
	default:
		return Response{}, unsupported("the path %s", path)
	}
	body, err := json.Marshal(answer)
	return Response{Code: http.StatusOK, Body: body}, err
}

func discoveryType(kind string) metav1.TypeMeta { return metav1.TypeMeta{APIVersion: "v1", Kind: kind} }

func (c *catalog) groups() []metav1.APIGroup {
	var groups []metav1.APIGroup
	for _, groupVersion := range c.groupVersions {
		if groupVersion.Group == "" {
			continue
		}
		v := metav1.GroupVersionForDiscovery{GroupVersion: groupVersion.String(), Version: groupVersion.Version}
		if len(groups) == 0 || groups[len(groups)-1].Name != groupVersion.Group {
			groups = append(groups, metav1.APIGroup{Name: groupVersion.Group, PreferredVersion: v})
		}
		last := &groups[len(groups)-1]
		last.Versions = append(last.Versions, v)
	}
	return groups
}

func (c *catalog) resourcesIn(groupVersion schema.GroupVersion) []metav1.APIResource {
	var listed []metav1.APIResource
	for _, r := range c.resources {
		v := c.byResource[groupVersion.WithResource(r.name.Resource)]
		if v == nil || v.resource != r {
			continue
		}
		subresources := v.subresources()
		for _, name := range slices.Sorted(maps.Keys(subresources)) {
			entry := metav1.APIResource{Name: r.name.Resource + "/" + name, Namespaced: r.namespaced, Kind: v.kind.Kind}
			switch name {
			case "":
				entry.Name, entry.SingularName = r.name.Resource, r.singular
			case scale:
				entry.Group, entry.Version, entry.Kind = scaleKind.Group, scaleKind.Version, scaleKind.Kind
			case eviction:
				entry.Group, entry.Version, entry.Kind = evictionKind.Group, evictionKind.Version, evictionKind.Kind
			}
			for _, verb := range subresources[name] {
				entry.Verbs = append(entry.Verbs, string(verb))
			}
			listed = append(listed, entry)
		}
	}
	return listed
}
