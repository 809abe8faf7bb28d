package apiserver

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// ReadCRDs reads the CRDs in YAML or JSON files, and in those directly inside folders. It skips other
// kinds of document, but a path with no CRD at all is an error. The results are the caller's to change.
func ReadCRDs(paths ...string) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	var all []*apiextensionsv1.CustomResourceDefinition
	for _, path := range paths {
		files, err := manifestFiles(path)
		if err != nil {
			return nil, fmt.Errorf("reading CRDs: %w", err)
		}
		before := len(all)
		for _, file := range files {
			crds, err := readCRDFile(file)
			if err != nil {
				return nil, fmt.Errorf("reading CRDs from %s: %w", file, err)
			}
			for _, crd := range crds {
				all = append(all, crd.DeepCopy())
			}
		}
		if len(all) == before {
			return nil, fmt.Errorf("%s holds no CustomResourceDefinition (folders inside it are not read)", path)
		}
	}
	return all, nil
}

func manifestFiles(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, err := os.ReadDir(path)
	var files []string
	for _, entry := range entries {
		if !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(entry.Name())) {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	return files, err
}

// parsedFiles maps the digest of a file to its CRDs, since YAML is slow to parse.
var parsedFiles sync.Map

func readCRDFile(path string) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256(data)
	cached, _ := parsedFiles.Load(digest)
	crds, ok := cached.([]*apiextensionsv1.CustomResourceDefinition)
	if ok {
		return crds, nil
	}
	documents := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff")))))
	for number := 1; ; number++ {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			parsedFiles.Store(digest, crds)
			return crds, nil
		} else if err != nil {
			return nil, err
		}
		found, err := parseCRDs(document)
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", number, err)
		}
		crds = append(crds, found...)
	}
}

// parseCRDs reads one document, which may be a list, as kubectl prints them.
func parseCRDs(document []byte) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	document, err := yaml.YAMLToJSON(document)
	if err != nil || !bytes.Contains(document, []byte(`"kind":"CustomResourceDefinition"`)) {
		return nil, err
	}
	var parsed struct {
		apiextensionsv1.CustomResourceDefinition
		Items []*apiextensionsv1.CustomResourceDefinition `json:"items"`
	}
	if err := json.Unmarshal(document, &parsed); err != nil {
		return nil, err
	}
	crds := slices.DeleteFunc(append(parsed.Items, &parsed.CustomResourceDefinition), func(crd *apiextensionsv1.CustomResourceDefinition) bool {
		return crd == nil || crd.Kind != "CustomResourceDefinition"
	})
	for _, crd := range crds {
		if crd.APIVersion != apiextensionsv1.SchemeGroupVersion.String() {
			return nil, fmt.Errorf("%s has apiVersion %q, and only %s is served", crd.Name, crd.APIVersion, apiextensionsv1.SchemeGroupVersion)
		}
	}
	return crds, nil
}
