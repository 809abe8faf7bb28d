// Command cmd is the example operator, as it would run in a cluster.
package main

import (
	"log"

	"github.com/go-logr/logr/funcr"
	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"

	examplev1 "github.com/rollsim/rollsim/sim/host/example/api/v1"
	"github.com/rollsim/rollsim/sim/host/example/internal/controller"
	webhookv1 "github.com/rollsim/rollsim/sim/host/example/internal/webhook/v1"
)

func main() {
	ctrl.SetLogger(funcr.New(func(name, line string) { log.Println(name, line) }, funcr.Options{}))
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	if err := examplev1.AddToScheme(scheme.Scheme); err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Scheme: scheme.Scheme})
	if err != nil {
		return err
	}
	if err := (&controller.DatabaseReconciler{Client: mgr.GetClient()}).SetupWithManager(mgr); err != nil {
		return err
	}
	if err := webhookv1.SetupDatabaseWebhookWithManager(mgr); err != nil {
		return err
	}
	return mgr.Start(ctrl.SetupSignalHandler())
}
