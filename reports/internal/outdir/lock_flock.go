//go:build unix && !aix && !solaris

package outdir

import (
	"errors"
	"os"
	"syscall"
)

// tryLock locks a folder until it is closed, or the process ends in whatever way.
func tryLock(folder *os.File) error {
	err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return errLocked
	}
	return err
}
