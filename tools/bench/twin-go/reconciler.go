package main

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const (
	finalizer  = "bench.example.com/widget"
	ownedLabel = "bench.example.com/owned"
)

type reconciler struct{ client.Client }

func (r reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var widget Widget
	if err := r.Get(ctx, request.NamespacedName, &widget); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if !widget.DeletionTimestamp.IsZero() {
		return ctrl.Result{}, client.IgnoreNotFound(r.editFinalizers(ctx, &widget, controllerutil.RemoveFinalizer))
	}
	if err := r.editFinalizers(ctx, &widget, controllerutil.AddFinalizer); err != nil {
		return ctrl.Result{}, fmt.Errorf("adding the finalizer: %w", err)
	}
	if err := r.ensureSecret(ctx, &widget); err != nil {
		return ctrl.Result{}, fmt.Errorf("writing the Secret: %w", err)
	}
	return ctrl.Result{}, r.markReady(ctx, &widget)
}

func (r reconciler) editFinalizers(ctx context.Context, widget *Widget, edit func(client.Object, string) bool) error {
	before := widget.DeepCopy()
	if !edit(widget, finalizer) {
		return nil
	}
	return r.Patch(ctx, widget, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

func (r reconciler) ensureSecret(ctx context.Context, widget *Widget) error {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: widget.Namespace, Name: widget.Name}}
	_, err := controllerutil.CreateOrUpdate(ctx, r.Client, secret, func() error {
		secret.Labels = map[string]string{ownedLabel: "true"}
		secret.Data = map[string][]byte{"value": []byte(widget.Spec.Value)}
		return controllerutil.SetControllerReference(widget, secret, r.Scheme())
	})
	return err
}

func (r reconciler) markReady(ctx context.Context, widget *Widget) error {
	before := widget.DeepCopy()
	widget.Status.ObservedGeneration = widget.Generation
	ready := metav1.Condition{Type: "Ready", Status: metav1.ConditionTrue, Reason: "Ready", ObservedGeneration: widget.Generation}
	if !meta.SetStatusCondition(&widget.Status.Conditions, ready) {
		return nil
	}
	return r.Status().Patch(ctx, widget, client.MergeFrom(before))
}
