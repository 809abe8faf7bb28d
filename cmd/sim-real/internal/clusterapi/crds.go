package clusterapi

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"
)

const upstreamModule = "sigs.k8s.io/cluster-api"

// crds returns the definitions of Cluster API's kinds and of our provider's. A worker reads them once.
var crds = sync.OnceValues(func() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	folder, err := upstreamCRDFolder(compiledFrom(), upstreamVersion())
	if err != nil {
		return nil, err
	}
	all := providerCRDs()
	for _, plural := range []string{"clusters", "machinedeployments", "machinesets", "machines", "machinehealthchecks", "machinedrainrules"} {
		crd, err := readCRD(filepath.Join(folder, clusterv1.GroupVersion.Group+"_"+plural+".yaml"))
		if err != nil {
			return nil, fmt.Errorf("cannot read Cluster API's CRDs: %w", err)
		}
		all = append(all, crd)
	}
	return all, nil
})

// readCRD keeps only the version that the controllers use, so that nothing needs converting.
func readCRD(path string) (*apiextensionsv1.CustomResourceDefinition, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := yaml.Unmarshal(text, crd); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	crd.Spec.Versions = slices.DeleteFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return v.Name != clusterv1.GroupVersion.Version
	})
	return crd, nil
}

// upstreamCRDFolder finds the CRDs that go with the controllers in this program. Their module holds
// them as files and embeds none, so they are read from where it was compiled or, if the program has
// moved or was built with -trimpath, from this machine's module cache.
func upstreamCRDFolder(source, version string) (string, error) {
	const inModule = "config/crd/bases"
	if folder := filepath.Join(source, inModule); filepath.IsAbs(folder) && exists(folder) {
		return folder, nil
	}
	module := upstreamModule + "@" + version
	cache, err := exec.Command("go", "env", "GOMODCACHE").Output()
	if err != nil {
		return "", fmt.Errorf("cannot find Cluster API's CRDs, which are read from %s in Go's module cache: %w", module, err)
	}
	folder := filepath.Join(strings.TrimSpace(string(cache)), module, inModule)
	if !exists(folder) {
		return "", fmt.Errorf("cannot find Cluster API's CRDs in %s; fetch them with: go mod download %s", folder, module)
	}
	return folder, nil
}

// compiledFrom returns the root of upstream's module, as the compiler saw it.
func compiledFrom() string {
	function := runtime.FuncForPC(reflect.ValueOf((*clusterv1.Machine).DeepCopy).Pointer())
	file, _ := function.FileLine(function.Entry())
	return filepath.Join(filepath.Dir(file), "../../..") // from api/core/v1beta2
}

func upstreamVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == upstreamModule {
				return module.Version
			}
		}
	}
	return "unknown"
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
