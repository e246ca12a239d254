package appliance

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/textfile"
)

const (
	stateDir  = "/var/lib/taglift"
	webDir    = stateDir + "/web"
	usersFile = webDir + "/users.json"
	webListen = ":443"
	adminName = "admin"
)

// gateway runs one of the gateway's commands.
func (m *Machine) gateway(ctx context.Context, input string, args ...string) (string, error) {
	return m.asGateway(ctx, input, append([]string{"/usr/bin/gateway"}, args...)...)
}

// asGateway runs a program as the service's user and with its store, so that root
// never acts on what that user may have written.
func (m *Machine) asGateway(ctx context.Context, input string, args ...string) (string, error) {
	return m.Run(ctx, input, append([]string{
		"setpriv", fmt.Sprint("--reuid=", m.GatewayUID), fmt.Sprint("--regid=", m.GatewayGID), "--clear-groups",
		"env", "-i", "STATE_DIRECTORY=" + m.path(stateDir), "TAGLIFT_CONFIG=" + m.path(configFile),
	}, args...)...)
}

// ensureConfig gives a box without a configuration one that only serves the UI.
func (m *Machine) ensureConfig(ctx context.Context, site string) error {
	if m.has(configFile) {
		return nil
	}
	if site == "" {
		// Boxes that nobody has named must not give their tags the same IRIs.
		site = fmt.Sprintf("taglift-%.6s", m.read("/etc/machine-id"))
	}
	_, err := m.gateway(ctx, "", "init", "--site", site, "--listen", webListen)
	return err
}

// ensureWeb keeps a configuration that does not mention the UI from leaving it
// on loopback, where nobody could reach it. Mistakes are for the check to report.
func (m *Machine) ensureWeb() error {
	text, err := textfile.Read(m.path(configFile), maxCarried)
	if root := config.Parse(configFile, text, new(config.Report)); err != nil || root == nil || root.Has("web") {
		return nil
	}
	return m.writeConfig("gateway.yaml", fmt.Appendf(nil, "%s\n\nweb:\n  listen: %q\n", strings.TrimRight(text, "\n"), webListen))
}

// setAdminPassword gives the user admin a password, adding that user if need be, and returns
// the name. If a viewer has that name, it takes admin2 and so on.
func (m *Machine) setAdminPassword(ctx context.Context, password string) (name string, err error) {
	users, err := m.gateway(ctx, "", "user", "list")
	if err != nil && strings.Contains(err.Error(), filepath.Base(usersFile)) {
		// Nobody can log in, and a box without SSH has no other way to be rid of the file.
		m.Log.Warn("setting the unreadable list of users aside", "error", err)
		_, err = m.asGateway(ctx, "", "/usr/bin/mv", m.path(usersFile), m.path(usersFile+".damaged"))
	}
	if err != nil {
		return "", err
	}
	has := func(role string) bool { return strings.Contains("\n"+users, "\n"+name+"\t"+role+"\n") }
	name = adminName
	for n := 2; has("viewer"); n++ {
		name = fmt.Sprint(adminName, n)
	}
	command := []string{"user", "add", name, "--role", "admin"}
	if has("admin") {
		command = []string{"user", "password", name}
	}
	_, err = m.gateway(ctx, password+"\n", command...)
	return name, err
}

// entrance is the answer of `gateway setup-link`.
type entrance struct {
	Links       []string `json:"links"`
	Code        string   `json:"code"`
	Fingerprint string   `json:"fingerprint"`
}

func (m *Machine) entrance(ctx context.Context) (e entrance, err error) {
	out, err := m.gateway(ctx, "", "setup-link", "--json")
	if err == nil {
		err = json.Unmarshal([]byte(out), &e)
	}
	return e, err
}

// entranceStamp changes when the configuration, the users or the certificate do.
func (m *Machine) entranceStamp() (stamp string) {
	for _, path := range []string{configFile, webDir} {
		if info, err := os.Stat(m.path(path)); err == nil {
			stamp += info.ModTime().String()
		}
	}
	return stamp
}
