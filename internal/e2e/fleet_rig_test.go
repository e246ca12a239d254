package e2e

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/taglift/taglift/fleet"
	"github.com/taglift/taglift/internal/testenv"
)

// office is a fleet's folder and its server.
type office struct {
	*gateway
	*jetStream
	t    *testing.T
	addr string
	key  string
}

func newOffice(t *testing.T) *office {
	o := &office{gateway: &gateway{t: t, dir: t.TempDir()}, t: t, addr: testenv.FreeAddr(t)}
	o.jetStream = startJetStream(t, o.addr)
	o.run("fleet", "init", "--url", "nats://"+o.addr)
	check(t, os.Remove(filepath.Join(o.dir, "sites", "site1.yaml")))
	o.key = strings.TrimSpace(o.run("fleet", "key"))
	return o
}

// addSite gives a site its file, and returns a box for it that reaches the fleet at addr.
func (o *office) addSite(id, addr string) *gateway {
	o.write("sites/"+id+".yaml", fmt.Sprintf("site: {base: %q}\n", base+id+"/"))
	g := blankBox(o.t, id)
	g.write("membership.yaml", fmt.Sprintf("version: 1\nurl: nats://%s\nkeys: [%s]\nheartbeat: 2s\ntrial: 1s\n", addr, o.key))
	return g
}

func blankBox(t *testing.T, id string) *gateway {
	g := &gateway{t: t, dir: t.TempDir(), web: testenv.FreeAddr(t)}
	g.write("gateway.yaml", fmt.Sprintf("version: 1\nsite: {id: %s, base: \"https://blank.example/\"}\nweb: {listen: %q}\nsources: {}\n", id, g.web))
	return g
}

func (g *gateway) read(name string) string {
	g.t.Helper()
	data, err := os.ReadFile(filepath.Join(g.dir, name))
	check(g.t, err)
	return string(data)
}

// sites returns what `gateway fleet status` says.
func (o *office) sites() map[string]fleet.Site {
	o.t.Helper()
	var list []fleet.Site
	check(o.t, json.Unmarshal([]byte(o.run("fleet", "status", "--json")), &list))
	sites := map[string]fleet.Site{}
	for _, s := range list {
		sites[s.ID] = s
	}
	return sites
}

// await waits until some sites all have a state and a version, and returns the last.
func (o *office) await(state string, version uint64, ids ...string) (last fleet.Site) {
	o.t.Helper()
	testenv.Eventually(o.t, fmt.Sprint(ids, " to be ", state, " at version ", version), func() bool {
		sites := o.sites()
		for _, id := range ids {
			if last = sites[id]; last.State != state || last.Version != version {
				return false
			}
		}
		return true
	})
	return last
}

func (o *office) releases() jetstream.KeyValue {
	bucket, err := o.js.KeyValue(o.t.Context(), "taglift-releases")
	check(o.t, err)
	return bucket
}

func (o *office) published(site string) []byte {
	entry, err := o.releases().Get(o.t.Context(), site+".release")
	check(o.t, err)
	return entry.Value()
}

// plant stores a release as someone would who may write to the bucket.
func (o *office) plant(site string, release []byte) {
	_, err := o.releases().Put(o.t.Context(), site+".release", release)
	check(o.t, err)
}

// verify checks a release by the format in docs/fleet.md, and not by the gateway's code.
func (o *office) verify(signed []byte) {
	var envelope struct {
		Signature []byte
		Release   json.RawMessage
	}
	check(o.t, json.Unmarshal(signed, &envelope))
	block, _ := pem.Decode([]byte(o.read("signing.key")))
	key, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	check(o.t, err)
	if !ed25519.Verify(key.(ed25519.PrivateKey).Public().(ed25519.PublicKey), append([]byte("taglift release 1\n"), envelope.Release...), envelope.Signature) {
		o.t.Errorf("the signature is not as documented: %s", signed)
	}
}
