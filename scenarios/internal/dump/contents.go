package dump

import (
	"cmp"
	"encoding/base64"
	"errors"
	"slices"

	"github.com/rollsim/rollsim/scenarios/internal/hypershift"
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// A ConfigMap holds digests of a ConfigMap's contents.
type ConfigMap struct {
	// Config and Tuning are what it gives a pool that names it in spec.config, and in spec.tuningConfig.
	Config, Tuning Payload
	Data           string // of all keys
	HasBundle      bool   // it has the key of a trust bundle
}

// A Payload is the manifests under one key, with digests for their texts.
type Payload struct {
	Manifests []hypershift.Manifest
	// Problem, if not nil, is why HyperShift refuses them. It quotes nothing.
	Problem error
}

var errNoTuning = errors.New(`has no key "tuning"`)

func (d *Dump) addConfigMap(o Object, n *tree.Node) {
	data := n.Get("data")
	if manifest.Text(n, "metadata.name") == "windows-instances" {
		d.BYOH += int32(len(manifest.Items(n, "data")))
		return
	}
	cm := &ConfigMap{Data: d.digest(data), HasBundle: data.Get("ca-bundle.crt") != nil, Tuning: Payload{Problem: errNoTuning}}
	if config := data.Get("config"); config != nil {
		manifests, err := hypershift.ReadConfig(config.Text)
		cm.Config = d.payload(config, err, manifests...)
	}
	if tuning := data.Get("tuning"); tuning != nil {
		m, err := hypershift.ReadTuning(tuning.Text)
		cm.Tuning = d.payload(tuning, err, m)
	}
	d.ConfigMaps[o.ID] = cm
}

func (d *Dump) payload(written *tree.Node, problem error, manifests ...hypershift.Manifest) Payload {
	if problem != nil {
		manifests = []hypershift.Manifest{{Hashed: written.Text}}
	}
	for i := range manifests {
		manifests[i].Hashed = d.DigestText(manifests[i].Hashed)
	}
	return Payload{manifests, problem}
}

// A Secret holds digests of a Secret's contents.
type Secret struct {
	Data   string // of all keys
	SSHKey string // of the key id_rsa.pub; empty if there is none
	// LacksPullSecret is true if it has data, and none under the key of a pull secret.
	LacksPullSecret bool
}

func (d *Dump) addSecret(o Object, n *tree.Node) {
	data := &tree.Node{Kind: tree.Table, Items: manifest.Items(n, "data")}
	for _, item := range manifest.Items(n, "stringData") { // the API server moves these into data
		data.Put(item.Name, &tree.Node{Kind: tree.String, Text: base64.StdEncoding.EncodeToString([]byte(item.Text))})
	}
	slices.SortFunc(data.Items, func(a, b *tree.Node) int { return cmp.Compare(a.Name, b.Name) })
	secret := Secret{
		Data: d.digest(data), SSHKey: d.digest(data.Get("id_rsa.pub")),
		LacksPullSecret: (n.Get("data") != nil || len(data.Items) > 0) && data.Get(".dockerconfigjson") == nil,
	}
	d.Secrets[o.ID] = secret
	switch manifest.Text(n, "metadata.name") {
	case "cloud-private-key":
		d.WindowsKey = secret.Data
	case "windows-user-data":
		d.WindowsUserData = secret.Data
	}
}
