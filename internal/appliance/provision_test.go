package appliance

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const fullSetup = `version: 1
hostname: line1
admin_password: 'it''s #1 secret' # it used to be old-secret
plant: {address: 192.168.10.2/24, gateway: 192.168.10.1, routes: [10.20.0.0/16]}
uplink:
  address: DHCP
  dns: 10.1.0.53
time_servers: [ntp.example, 10.1.0.123]
proxy: http://me:proxy-secret@proxy.example:3128
ssh_keys:
  - ssh-ed25519 AAAAC3Nz me@laptop
files: [certs\ca.pem]
`

func (f *fake) putSetup(name, text string) {
	f.put(setupDir+"/"+name, text)
	f.put(setupDir+"/gateway.yaml", "version: 1\r\npassword: broker-secret\r\n")
	f.put(setupDir+"/certs/ca.pem", "PEM")
}

func TestProvision(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(fullSetup, "\n", "\r\n"))
	for name, text := range map[string]string{"taglift.yaml": fullSetup, "taglift.yaml.txt": utf16, "taglift.yml": "\uFEFF" + fullSetup} {
		t.Run(name, func(t *testing.T) {
			f := newFake(t)
			f.putSetup(name, text)
			f.put(errorsFile, "of an earlier try")
			// A second name shows what has become of the file's blocks.
			must(t, os.Link(f.path(setupDir, name), f.path("/blocks")))
			if s := f.start(t.Context()); s.problems != nil {
				t.Fatal(s.problems)
			}

			equal(t, f.read("/proc/sys/kernel/hostname"), "line1")
			equal(t, f.read(plantFile), "[Match]\nName=end0\n\n[Network]\nMulticastDNS=yes\nAddress=192.168.10.2/24\nIPv6AcceptRA=no\n"+
				"\n[Route]\nGateway=192.168.10.1\nMetric=2000\nDestination=10.20.0.0/16\n")
			contains(t, f.read(uplinkFile), "Name=end1", "DNS=10.1.0.53", "DHCP=ipv4", "LinkLocalAddressing=yes", "RouteMetric=100")
			equal(t, f.read(timeFile), "[Time]\nNTP=ntp.example 10.1.0.123\n")
			contains(t, f.read(proxyFile), "HTTPS_PROXY='http://me:proxy-secret@proxy.example:3128'", "NO_PROXY='localhost,192.168.10.2/24,10.20.0.0/16'")
			equal(t, f.read(authorizedKeysFile), "ssh-ed25519 AAAAC3Nz me@laptop\n")
			equal(t, f.read(hostKeyFile), "private")
			equal(t, f.read(configFile), "version: 1\npassword: broker-secret\n\nweb:\n  listen: \":443\"\n")
			equal(t, f.read(configDir+"/certs/ca.pem"), "PEM")
			equal(t, f.times("user add admin --role admin <it's #1 secret\n"), 1)

			equal(t, f.read("/blocks"), string(make([]byte, len(text))))
			left, _ := os.ReadDir(f.path(setupDir))
			if len(left) != 2 || f.has(setupDir+"/certs/ca.pem") || strings.Contains(f.read(appliedFile), "secret") {
				t.Errorf("left %v, and the receipt\n%s", left, f.read(appliedFile))
			}
			contains(t, f.read(appliedFile), "hostname: line1\r\n", "interface: end0", "ssh-ed25519 HOST")
		})
	}
}

func TestLaterFileChangesOnlyItsKeys(t *testing.T) {
	f := newFake(t)
	f.putSetup("taglift.yaml", fullSetup)
	f.start(t.Context())
	f.answer("user list", "admin\tadmin\n", "")
	f.put(setupDir+"/taglift.yaml", "admin_password: another\nssh_keys: []\nplant: {address: dhcp}\n")
	f.start(t.Context())
	equal(t, f.times("user password admin <another\n"), 1)
	equal(t, f.has(authorizedKeysFile), false)
	equal(t, f.read("/proc/sys/kernel/hostname"), "line1")
	contains(t, f.read(plantFile), "Name=end0", "DHCP=ipv4")
}

func TestNoSetupFile(t *testing.T) {
	f := newFake(t)
	equal(t, len(f.start(t.Context()).problems), 0)
	equal(t, f.times("init --site taglift-012345 --listen :443"), 1)
	equal(t, f.times("gateway user"), 0)
	for _, path := range []string{plantFile, uplinkFile, authorizedKeysFile, hostKeyFile, appliedFile, errorsFile} {
		equal(t, f.has(path), false)
	}
}

func TestExampleFileIsValid(t *testing.T) {
	example, err := os.ReadFile("../../build/arm/boot/taglift.example.yaml")
	must(t, err)
	f := newFake(t)
	f.put(setupDir+"/ca.pem", "PEM")
	text := regexp.MustCompile(`(?m)^#([a-z]|  )`).ReplaceAllString(string(example), "$1")
	f.put(setupDir+"/taglift.yaml", strings.Replace(text, "AAAA...", "AAAA", 1))
	must(t, f.provision(t.Context()))
	contains(t, f.read(appliedFile), "line1-gateway", "10.1.2.1", "proxy.example", "ca.pem")
}

func TestMistakesChangeNothing(t *testing.T) {
	for _, c := range []struct{ text, failing, want string }{
		{"hostnmae: x", "", `taglift.yaml:2: unknown key "hostnmae"`},
		{"version: 2", "", "taglift.yaml:2: version: must be 1"},
		{"plant:\n  address: 192.168.1.5", "", "taglift.yaml:3: plant.address: lacks the size of its network"},
		{"plant: {interface: eth7}", "", `there is no port "eth7"; this box has end0, end1`},
		{"ssh_keys: [-----BEGIN OPENSSH PRIVATE KEY-----]", "", "taglift.yaml:2: ssh_keys.0: this is not a whole public key"},
		{"ssh_keys: [ssh-rsa AAAA]", "ssh-keygen -l", "not a whole public key"},
		{"files: [../etc/shadow]", "", "must be the name of another file on this partition"},
		{"files: [Taglift.yaml]", "", "must be the name of another file on this partition"},
		{"files: [key.pem]", "", "cannot read key.pem: no such file"},
		{"admin_password: *top-secret", "", "taglift.yaml:2: admin_password: write it"},
		{"admin_password: a${top-secret}", "", "taglift.yaml:2: admin_password: write it"},
		{"proxy: me:top-secret@proxy", "", "proxy: must be like"},
		{"admin_password: top-secret", "user add", "admin_password: refused"},
		{"admin_password: top-secret", "gateway check", "refused"},
		{"# " + strings.Repeat("x", maxSetupFile), "", "larger than the limit of 1 MiB"},
	} {
		f := newFake(t)
		f.put(configFile, "before")
		text := "time_servers: ntp.example\n" + c.text + "\n"
		f.putSetup("taglift.yaml", text)
		f.put(setupDir+"/tags.csv", "source,address\n")
		if c.failing != "" {
			f.answer(c.failing, "", "refused")
		}
		problems := strings.Join(f.start(t.Context()).status().Problems, "\n")
		contains(t, problems, c.want)
		contains(t, f.read(errorsFile), c.want)
		if strings.Contains(problems, "top-secret") {
			t.Errorf("a secret is shown: %s", problems)
		}
		if f.read(setupDir+"/taglift.yaml") != text || f.read(configFile) != "before" || f.has(configDir+"/tags.csv") || f.has(timeFile) || f.has(settingsFile) {
			t.Errorf("%.40s: something was changed", c.text)
		}
	}
}

func TestPowerCutWhileErasing(t *testing.T) {
	f := newFake(t)
	f.put(setupDir+"/taglift.yaml", fullSetup)
	f.put(erasingDir+"/0", "password: broker-secret")
	f.put(configFile, "placed")
	f.put(configDir+"/certs/ca.pem", "PEM")
	must(t, f.provision(t.Context()))
	equal(t, f.has(erasingDir) || f.has(setupDir+"/taglift.yaml"), false)
	equal(t, f.read(configFile), "placed")
}

func TestSetupFileOutlivesBrokenDataPartition(t *testing.T) {
	f := newFake(t)
	f.put(volatileMark, "")
	f.putSetup("taglift.yaml", fullSetup)
	contains(t, strings.Join(f.start(t.Context()).problems, ""), "data partition cannot be mounted")
	equal(t, f.read(setupDir+"/taglift.yaml"), fullSetup)
}

// FuzzSetupFile holds that what is accepted cannot add a line to a port's settings.
func FuzzSetupFile(f *testing.F) {
	f.Add(fullSetup)
	f.Add("plant: {address: \"10.0.0.1/24\\nIPForward=yes\", dns: [\"fe80::1%a\\nb\"]}")
	f.Fuzz(func(t *testing.T, text string) {
		m := newFake(t)
		m.putSetup("taglift.yaml", text)
		s, err := m.readSetup(t.Context())
		if err != nil {
			return
		}
		known := regexp.MustCompile(`^((\[\w+\]|(Name|MulticastDNS|DNS|DHCP|LinkLocalAddressing|ClientIdentifier|UseHostname|` +
			`RouteMetric|Address|IPv6AcceptRA|Gateway|Metric|Destination)=\S+)?\n)*$`)
		if files := networkFile(s.settings.Plant, 1) + networkFile(s.settings.Uplink, 2); !known.MatchString(files) {
			t.Error(files)
		}
	})
}
