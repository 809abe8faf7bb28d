package importer

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/scenarios/internal/lazy"
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// What a Git repository holds in place of manifests. All of it is valid YAML.
var (
	errChart         = errors.New(`this is a Helm chart; render it first with "helm template", and give the output`)
	errKustomization = errors.New(`this is a kustomization; render it first with "kustomize build", and give the output`)
	errPlainList     = errors.New(`this kustomization only lists files; give those, or render it with "kustomize build"`)
	errPatch         = errors.New(`this is a patch; render its kustomization first with "kustomize build", and give the output`)
	errVariable      = errors.New(`this has a variable; render it first, as with "envsubst", and give the output`)
)

var (
	anyAction = lazy.Regexp(`\{\{.*\}\}`)
	// Cluster API and cloud-init have templates of their own, which reach the API server as they are.
	helmAction = lazy.Regexp(`\{\{[^}]*(\.(Values|Release|Chart|Files)\b|\b(include|tpl) )`)
	variable   = lazy.Regexp(`\$\{\w+[^}]*\}`)
)

// checkRendered returns an error if a document is the input of a tool that makes manifests. It looks
// for placeholders in quoted values only if search is true, and for variables only if applied is too.
func checkRendered(n *tree.Node, search, applied bool) error {
	kind, group := manifest.Text(n, "kind"), manifest.Group(n)
	switch {
	case group == "kustomize.config.k8s.io", group == "" && kind == "Kustomization", isKustomization(n.File):
		if onlyListsFiles(n) {
			return n.Wrap(errPlainList)
		}
		return n.Wrap(errKustomization)
	case kind == "" && n.Get("apiVersion") != nil && n.Get("name") != nil && n.Get("version") != nil:
		return n.Wrap(errChart)
	case kind == "" && n.Get("op") != nil && n.Get("path") != nil:
		return n.Wrap(errPatch)
	case applied && manifest.Contains(n, func(v *tree.Node) bool { return v.Name == "$patch" }):
		return n.Wrap(errPatch)
	case !search, manifest.At(n, "metadata.uid") != nil: // what the API server has stored is no template
		return nil
	}
	identity := []*tree.Node{n.Get("kind"), manifest.At(n, "metadata.name"), manifest.At(n, "metadata.namespace")}
	switch {
	case group == "hypershift.openshift.io":
		identity = append(identity, n.Get("spec"))
		if applied && matchesAny(variable(), identity...) {
			return n.Wrap(errVariable)
		}
	case strings.HasSuffix(group, "cluster.x-k8s.io"), group == "", group == "machine.openshift.io":
		if matchesAny(helmAction(), n.Get("spec"), n.Get("stringData"), manifest.At(n, "data.config"), manifest.At(n, "data.tuning")) {
			return n.Wrap(manifest.ErrTemplate)
		}
	}
	if matchesAny(anyAction(), identity...) {
		return n.Wrap(manifest.ErrTemplate)
	}
	return nil
}

func matchesAny(pattern *regexp.Regexp, values ...*tree.Node) bool {
	return slices.ContainsFunc(values, func(n *tree.Node) bool {
		return manifest.Contains(n, func(v *tree.Node) bool { return strings.Contains(v.Text, "{") && pattern.MatchString(v.Text) })
	})
}

func isKustomization(file string) bool {
	return strings.EqualFold(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)), "kustomization")
}

// onlyListsFiles reports whether a kustomization yields files of its own folder, unchanged.
func onlyListsFiles(n *tree.Node) bool {
	transforms := slices.ContainsFunc(n.Items, func(item *tree.Node) bool {
		return !slices.Contains([]string{"apiVersion", "kind", "metadata", "resources"}, item.Name)
	})
	return !transforms && !slices.ContainsFunc(manifest.Items(n, "resources"), func(resource *tree.Node) bool {
		return !filepath.IsLocal(resource.Text) || strings.ContainsAny(resource.Text, ":?") || strings.Contains(resource.Text, "//")
	})
}

// patchesAmong returns the files that kustomizations name as patches. A patch looks like a manifest,
// but applying it would remove every field that it leaves out.
func patchesAmong(files []string) map[string]bool {
	patches := map[string]bool{}
	for _, file := range files {
		if !isKustomization(file) {
			continue
		}
		// An error is reported when the file's own turn comes.
		data, _ := text.ReadFile(file, manifest.MaxPiece)
		_ = manifest.Read(file, data, func(n *tree.Node) {
			for _, patch := range slices.Concat(manifest.Items(n, "patches"), manifest.Items(n, "patchesStrategicMerge")) {
				patches[filepath.Join(filepath.Dir(file), patch.Text+manifest.Text(patch, "path"))] = true
			}
		})
	}
	return patches
}
