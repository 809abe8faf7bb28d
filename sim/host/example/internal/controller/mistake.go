package controller

// Mistake is a bug that the tutorial switches on. The zero value is the mended operator.
type Mistake string

// Each mistake is harmless until something else goes wrong.
const (
	// RandomName lets the API server name the Pod. If the cache does not show it yet, a second one is created.
	RandomName Mistake = "random-name"
	// EarlyRelease removes the finalizer before the ConfigMap. A crash between the two leaks the ConfigMap.
	EarlyRelease Mistake = "early-release"
	// EarlyStatus reports an upgrade before making it. If the upgrade then fails, it is never tried again.
	EarlyStatus Mistake = "early-status"
)
