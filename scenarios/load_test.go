package scenarios

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const onePool = "[[cluster]]\nname = \"c\"\n[[cluster.pool]]\nname = \"p\"\nreplicas = 3\n"

func TestBuiltinScenariosLoadWithoutWarnings(t *testing.T) {
	t.Chdir(t.TempDir())
	require.Contains(t, Builtin(), "haproxy-bump")
	for _, name := range Builtin() {
		loaded, err := Load(name, LoadOptions{})
		require.NoError(t, err)
		assert.Equal(t, name, loaded[0].Name)
		assert.Empty(t, loaded[0].Warnings)
	}
}

func TestLoadFolder(t *testing.T) {
	dir := t.TempDir()
	for name, source := range map[string]string{
		"a.toml": onePool, "b.TOML": onePool + "[[variant]]\nname = \"ours\"", ".hidden.toml": "?", "notes.txt": "?",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(source), 0o600))
	}
	loaded, err := Load(dir, LoadOptions{})
	require.NoError(t, err)
	require.Len(t, loaded, 2)
	assert.Equal(t, []string{"a", "b"}, []string{loaded[0].Name, loaded[1].Name})

	loaded, err = Load(dir, LoadOptions{Variants: []string{"ours"}})
	require.NoError(t, err)
	require.Len(t, loaded, 1)
	assert.Contains(t, loaded[0].Warnings[0], "a.toml: left out")

	_, err = Load(dir, LoadOptions{Variants: []string{"our"}})
	require.ErrorContains(t, err, `did you mean "ours"?`)
	_, err = Load(t.TempDir(), LoadOptions{})
	assert.ErrorContains(t, err, "no *.toml file")
}

func TestSweepMultipliesVariants(t *testing.T) {
	options := LoadOptions{Sweeps: []string{"pool.max_surge=1, 25%", `timing.boot=1m,{median="1m", p99="2m"}`}}
	s, err := Parse("s.toml", []byte(onePool), options)
	require.NoError(t, err)
	require.Len(t, s.Variants, 4)
	v := s.Variants[2]
	assert.Equal(t, "upstream pool.max_surge=25% timing.boot=1m", v.Name)
	assert.Equal(t, []SweepPoint{{Key: "pool.max_surge", Value: "25%"}, {Key: "timing.boot", Value: "1m"}}, v.Sweep)
	assert.Equal(t, "25%", v.World.Clusters[0].Pools[0].MaxSurge.String())

	options.Variants = []string{v.Name}
	s, err = Parse("s.toml", []byte(onePool), options)
	require.NoError(t, err)
	assert.Len(t, s.Variants, 1)
}

func TestBadFlags(t *testing.T) {
	ten := "=1,2,3,4,5,6,7,8,9,10"
	for want, options := range map[string]LoadOptions{
		`s.toml: --preset: unknown preset "recommend"; did you mean "recommended"?`: {Preset: "recommend"},
		`--policy: want POINT=NAME; got "ledger"`:                                   {Policies: []string{"ledger"}},
		`--policy windows: unknown windows policy "leger"; did you mean "ledger"?`:  {Policies: []string{"windows=leger"}},
		`--set pool.replicas: -1 is negative`:                                       {Set: []string{"pool.replicas=-1"}},
		`--set change.x.at: unknown change "x"`:                                     {Set: []string{"change.x.at=1h"}},
		`--variant: unknown variant "x"; choose from upstream`:                      {Variants: []string{"x"}},
		`of 1 to 5 (in variant "upstream pool.replicas=6")`:                         {Set: []string{"pool.autoscale={ min = 1, max = 5 }"}, Sweeps: []string{"pool.replicas=3,6"}},
		`--sweep seeds: a value is empty`:                                           {Sweeps: []string{"seeds=1,"}},
		`the key is swept twice`:                                                    {Sweeps: []string{"seeds=1", "seeds=2"}},
		`10000 combinations`:                                                        {Sweeps: []string{"a" + ten, "b" + ten, "c" + ten, "d" + ten}},
	} {
		_, err := Parse("s.toml", []byte(onePool), options)
		assert.ErrorContains(t, err, want)
	}
}

func TestLoadStandardInput(t *testing.T) {
	_, err := Load("-", LoadOptions{Stdin: strings.NewReader("sedes = 1")})
	assert.ErrorContains(t, err, `stdin:1: sedes: unknown key "sedes"; did you mean "seeds"?`)
}
