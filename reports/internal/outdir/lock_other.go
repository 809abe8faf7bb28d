//go:build !unix || aix || solaris

package outdir

import (
	"errors"
	"os"
)

func tryLock(*os.File) error { return errors.ErrUnsupported }
