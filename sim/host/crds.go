package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver"
)

func (w *World) readCRDs() error {
	if slices.Contains(w.CRDObjects, nil) {
		return errors.New("CRDObjects holds a nil")
	}
	var crds []*apiextensionsv1.CustomResourceDefinition
	var err error
	if w.CRDFS == nil {
		crds, err = apiserver.ReadCRDs(w.CRDs...)
	} else {
		crds, err = readCRDsFS(w.CRDFS, w.CRDs)
	}
	w.CRDObjects = slices.Concat(crds, w.CRDObjects)
	return err
}

// readCRDsFS goes by way of the disk, so that both sources follow the same rules.
func readCRDsFS(files fs.FS, names []string) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	if len(names) == 0 {
		names = []string{"."}
	}
	root, err := os.MkdirTemp("", "crds")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(root)

	var copies []string
	for _, name := range names {
		if err := copyFiles(files, name, root); err != nil {
			return nil, fmt.Errorf("reading CRDs from CRDFS: %w", err)
		}
		copies = append(copies, filepath.Join(root, name))
	}
	crds, err := apiserver.ReadCRDs(copies...)
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), root, "CRDFS"))
	}
	return crds, nil
}

// copyFiles copies a file, or the files directly inside a folder, to the same path under root.
func copyFiles(files fs.FS, name, root string) error {
	return fs.WalkDir(files, name, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != name:
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(root, path), 0o700)
		}
		data, err := fs.ReadFile(files, path)
		if err != nil {
			return err
		}
		target := filepath.Join(root, path)
		return errors.Join(os.MkdirAll(filepath.Dir(target), 0o700), os.WriteFile(target, data, 0o600))
	})
}
