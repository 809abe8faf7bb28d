package apiserver

import (
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A phase is one of the two rounds of admission.
type phase struct {
	configurations schema.GroupResource
	// prefix begins the paths that controller-runtime generates.
	prefix string
}

var (
	mutating   = phase{mutatingConfigurations, "/mutate-"}
	validating = phase{validatingConfigurations, "/validate-"}
)

func (p phase) generatedPath(kind schema.GroupVersionKind) string {
	return p.prefix + strings.ReplaceAll(kind.Group, ".", "-") + "-" + kind.Version + "-" + strings.ToLower(kind.Kind)
}

// A hook is an admission webhook that a call must pass.
type hook struct {
	name, path string
	// version is the one in which it wants objects.
	version *version
	// optional is whether the call goes on when the webhook cannot be reached.
	optional bool
	// reinvoked is whether it is called again when a later webhook changes the object.
	reinvoked bool
}

// configured lists the stored webhooks of a phase. A mutating webhook has every field of a validating one.
func (s *Server) configured(p phase) ([]registrationv1.MutatingWebhook, error) {
	var webhooks []registrationv1.MutatingWebhook
	for _, o := range inNamespace(s.table(s.catalog.byName[p.configurations]).objects, "") {
		configuration, err := typedAs[registrationv1.MutatingWebhookConfiguration](o)
		if err != nil {
			return nil, err
		}
		webhooks = append(webhooks, configuration.Webhooks...)
	}
	return webhooks, nil
}

func configuredPath(webhook registrationv1.MutatingWebhook) string {
	if service := webhook.ClientConfig.Service; service != nil {
		return pathOf(nil, service.Path)
	}
	return pathOf(webhook.ClientConfig.URL, nil)
}

// hooks finds the webhooks for a call. objectLabels are those of the object before and after.
func (s *Server) hooks(p phase, c *call, operation admissionv1.Operation, objectLabels func() []labels.Set) ([]hook, error) {
	if c.name.Group == admissionGroup {
		return nil, nil // So that a broken webhook can always be removed.
	}
	webhooks, err := s.configured(p)
	if err != nil {
		return nil, err
	}
	var hooks []hook
	for _, webhook := range webhooks {
		v := c.matchRules(webhook, operation)
		if v == nil || !s.matchSelectors(c, webhook, objectLabels()) {
			continue
		}
		if len(webhook.MatchConditions) > 0 {
			return nil, unsupported("matchConditions, which the webhook %s has", webhook.Name)
		}
		hooks = append(hooks, hook{
			name: webhook.Name, path: configuredPath(webhook), version: v,
			optional:  equals(webhook.FailurePolicy, registrationv1.Ignore),
			reinvoked: equals(webhook.ReinvocationPolicy, registrationv1.IfNeededReinvocationPolicy),
		})
	}
	deletes := operation == admissionv1.Delete
	if c.Subresource != "" || deletes && p == mutating {
		return hooks, nil
	}
	for _, v := range c.versions {
		path := p.generatedPath(v.kind)
		named := func(webhook registrationv1.MutatingWebhook) bool { return configuredPath(webhook) == path }
		if s.handlers[path] != nil && !slices.ContainsFunc(webhooks, named) {
			// Few configurations ask for deletes, so a webhook that is down does not hold those up.
			hooks = append(hooks, hook{name: path, path: path, version: v, optional: deletes})
		}
	}
	return hooks, nil
}

func equals[T comparable](pointer *T, value T) bool { return pointer != nil && *pointer == value }

// matchRules returns the version in which a webhook wants a call, or nil if it does not.
func (c *call) matchRules(webhook registrationv1.MutatingWebhook, operation admissionv1.Operation) *version {
	candidates := []*version{c.version}
	if !equals(webhook.MatchPolicy, registrationv1.Exact) {
		candidates = append(candidates, c.versions...)
	}
	for _, v := range candidates {
		for _, rule := range webhook.Rules {
			if allows(rule.Operations, registrationv1.OperationType(operation)) && allows(rule.APIGroups, c.name.Group) &&
				allows(rule.APIVersions, v.kind.Version) && slices.ContainsFunc(rule.Resources, c.matchesResource) && c.inScope(rule.Scope) {
				return v
			}
		}
	}
	return nil
}

func allows[T ~string](list []T, value T) bool {
	return slices.Contains(list, value) || slices.Contains(list, "*")
}

func (c *call) matchesResource(pattern string) bool {
	name, subresource, _ := strings.Cut(pattern, "/")
	return (name == "*" || name == c.name.Resource) && (subresource == "*" || subresource == c.Subresource)
}

func (c *call) inScope(scope *registrationv1.ScopeType) bool {
	if c.namespaced {
		return !equals(scope, registrationv1.ClusterScope)
	}
	return !equals(scope, registrationv1.NamespacedScope)
}

func (s *Server) matchSelectors(c *call, webhook registrationv1.MutatingWebhook, objectLabels []labels.Set) bool {
	if c.name == namespaces && !selects(webhook.NamespaceSelector, objectLabels[0]) {
		return false
	}
	if namespace := s.namespace(c.Namespace); namespace != nil && !selects(webhook.NamespaceSelector, namespace.labels) {
		return false
	}
	return slices.ContainsFunc(objectLabels, func(set labels.Set) bool { return selects(webhook.ObjectSelector, set) })
}

func selects(selector *metav1.LabelSelector, set labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return selector == nil || err == nil && parsed.Matches(set)
}

// CheckWebhooks returns an *Unsupported if some registered path can never be called, because it is not
// a generated one and nothing names it. A test that passes without its webhook would mislead.
func (s *Server) CheckWebhooks() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	idle := maps.Clone(s.handlers)
	delete(idle, generatedConversionPath)
	for _, p := range []phase{mutating, validating} {
		webhooks, err := s.configured(p)
		if err != nil {
			return err
		}
		for _, webhook := range webhooks {
			delete(idle, configuredPath(webhook))
		}
		for kind := range s.catalog.byKind {
			delete(idle, p.generatedPath(kind))
		}
	}
	for _, r := range s.catalog.resources {
		if r.custom() {
			delete(idle, s.conversionPath(r))
		}
	}
	if len(idle) > 0 {
		return unsupported("guessing what the webhooks at %s are for: give it their CRDs, or create their webhook configurations",
			strings.Join(slices.Sorted(maps.Keys(idle)), ", "))
	}
	return nil
}
