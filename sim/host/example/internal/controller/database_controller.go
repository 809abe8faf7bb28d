// Package controller reconciles Databases. It is ordinary controller-runtime code, and knows nothing of package host.
package controller

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	examplev1 "github.com/rollsim/rollsim/sim/host/example/api/v1"
)

const (
	// The ConfigMap is in another namespace, where an owner reference cannot reach, so a finalizer deletes it.
	finalizer     = "example.com/address"
	databaseLabel = "example.com/database"
)

// DatabaseReconciler gives each Database a Pod and a ConfigMap.
type DatabaseReconciler struct {
	client.Client
	Mistake Mistake
}

// SetupWithManager registers the controller.
func (r *DatabaseReconciler) SetupWithManager(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).For(&examplev1.Database{}).Owns(&corev1.Pod{}).Complete(r)
}

// Reconcile implements reconcile.Reconciler.
func (r *DatabaseReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	db := &examplev1.Database{}
	if err := r.Get(ctx, req.NamespacedName, db); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if !db.DeletionTimestamp.IsZero() {
		return ctrl.Result{}, r.finalize(ctx, db)
	}
	if controllerutil.AddFinalizer(db, finalizer) {
		if err := r.Update(ctx, db); err != nil {
			return ctrl.Result{}, err
		}
	}
	pod, err := r.ensurePod(ctx, db)
	if err != nil {
		return ctrl.Result{}, err
	}
	if db.Status.ObservedGeneration == db.Generation {
		return ctrl.Result{}, nil
	}
	if err := r.Create(ctx, address(db)); client.IgnoreAlreadyExists(err) != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, r.upgrade(ctx, db, pod)
}

func (r *DatabaseReconciler) ensurePod(ctx context.Context, db *examplev1.Database) (*corev1.Pod, error) {
	labels := client.MatchingLabels{databaseLabel: db.Name}
	var pods corev1.PodList
	if err := r.List(ctx, &pods, client.InNamespace(db.Namespace), labels); err != nil {
		return nil, err
	}
	if len(pods.Items) > 0 {
		return &pods.Items[0], nil
	}

	// The list came from the cache, and may be stale. With a fixed name, the API server refuses a second Pod.
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: db.Namespace, Name: db.Name, Labels: labels},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "server", Image: image(db)}}},
	}
	if r.Mistake == RandomName {
		pod.Name, pod.GenerateName = "", db.Name+"-"
	}
	if err := ctrl.SetControllerReference(db, pod, r.Scheme()); err != nil {
		return nil, err
	}
	return pod, r.Create(ctx, pod)
}

// upgrade writes the status last, since that is what stops Reconcile from trying again.
func (r *DatabaseReconciler) upgrade(ctx context.Context, db *examplev1.Database, pod *corev1.Pod) error {
	setImage := func() error {
		pod.Spec.Containers[0].Image = image(db)
		return r.Update(ctx, pod)
	}
	setStatus := func() error {
		db.Status.ObservedGeneration = db.Generation
		return r.Status().Update(ctx, db)
	}
	if r.Mistake == EarlyStatus {
		return inOrder(setStatus, setImage)
	}
	return inOrder(setImage, setStatus)
}

// finalize removes the finalizer last, since nothing brings the operator back to a Database that is gone.
func (r *DatabaseReconciler) finalize(ctx context.Context, db *examplev1.Database) error {
	deleteAddress := func() error {
		return client.IgnoreNotFound(r.Delete(ctx, address(db)))
	}
	release := func() error {
		controllerutil.RemoveFinalizer(db, finalizer)
		return client.IgnoreNotFound(r.Update(ctx, db))
	}
	if r.Mistake == EarlyRelease {
		return inOrder(release, deleteAddress)
	}
	return inOrder(deleteAddress, release)
}

func inOrder(first, second func() error) error {
	if err := first(); err != nil {
		return err
	}
	return second()
}

func image(db *examplev1.Database) string {
	return fmt.Sprintf("example.com/database:%d", db.Spec.Version)
}

func address(db *examplev1.Database) *corev1.ConfigMap {
	name := db.Name + "." + db.Namespace
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: db.Spec.ClientNamespace, Name: name},
		Data:       map[string]string{"host": name + ".example.com"},
	}
}
