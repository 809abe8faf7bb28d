package api

// The inputs that controllers treat in a way of their own. All others only feed hashes.
const (
	InputRelease           = "release"
	InputKubeletConfig     = "kubelet_config"
	InputKubeletConfigName = "kubelet_config_name"
	InputTuningConfig      = "tuning_config"
	InputInstanceType      = "instance_type"
	InputFailureDomain     = "failure_domain"
	InputConfigMissing     = "config_missing"
	InputHAProxyAnnotation = "haproxy_image_annotation"
	InputReleaseHAProxy    = "release_haproxy_image"

	InputSSHKey               = "ssh_key"
	InputImageSources         = "image_sources"
	InputProxy                = "proxy"
	InputHTTPProxy            = "http_proxy"
	InputPullSecretContent    = "pull_secret_content"
	InputTrustBundleContent   = "trust_bundle_content"
	InputAPIAddress           = "api_address"
	InputEndpointAccess       = "endpoint_access"
	InputSharedIngress        = "shared_ingress"
	InputSharedIngressAddress = "shared_ingress_address"
	InputMachineNetwork       = "machine_network"
	InputCPOImage             = "cpo_image"
	InputLegacyHAProxy        = "legacy_haproxy_config"
	InputCoreRendering        = "core_rendering"
	InputSecurityGroup        = "default_security_group"

	InputHAProxyImage     = "haproxy_image"
	InputRegistryOverride = "registry_override"
	InputImmutableSources = "immutable_sources"

	InputWindowsUserData = "windows_user_data"
	InputWindowsKey      = "windows_key"

	// InputGeneratedKubelet is no scenario's to set. Under the assumption
	// guest-copy-drives-rollout it is present while the guest copy is.
	InputGeneratedKubelet = "generated_kubelet_config"
)
