// Package v1 holds the webhook that validates edits to a Database.
package v1

import (
	"context"
	"errors"
	"fmt"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	examplev1 "github.com/rollsim/rollsim/sim/host/example/api/v1"
)

// SetupDatabaseWebhookWithManager registers the webhook.
func SetupDatabaseWebhookWithManager(mgr ctrl.Manager) error {
	return ctrl.NewWebhookManagedBy(mgr, &examplev1.Database{}).WithValidator(validator{}).Complete()
}

type validator struct{}

func (validator) ValidateUpdate(_ context.Context, old, db *examplev1.Database) (admission.Warnings, error) {
	if db.Spec.Version < old.Spec.Version {
		return nil, fmt.Errorf("spec.version cannot go down from %d to %d", old.Spec.Version, db.Spec.Version)
	}
	if db.Spec.ClientNamespace != old.Spec.ClientNamespace {
		return nil, errors.New("spec.clientNamespace cannot change")
	}
	return nil, nil
}

func (validator) ValidateCreate(context.Context, *examplev1.Database) (admission.Warnings, error) {
	return nil, nil
}

func (validator) ValidateDelete(context.Context, *examplev1.Database) (admission.Warnings, error) {
	return nil, nil
}
