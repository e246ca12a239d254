package cli

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/web"
)

// accessCommands set a gateway up and say who may use it.
type accessCommands struct {
	Init      initCommand      `cmd:"" group:"Setting up" help:"Write a first gateway.yaml, to go on from in the web UI."`
	SetupLink setupLinkCommand `cmd:"" group:"Setting up" help:"Print the web UI's address, and the code that creates the first admin."`
	User      userCommand      `cmd:"" group:"Setting up" help:"List or add the web UI's users, or set a password."`
}

// accounts overlooks errors elsewhere in the configuration, as storeDir does.
func (f configFlag) accounts(e *env) (*web.Accounts, error) {
	path, err := f.path()
	if err != nil {
		return nil, err
	}
	var report config.Report
	c := config.Load(path, &report)
	if c == nil {
		fmt.Fprintln(e.stderr, report.Err())
		return nil, errSaid
	} else if c.Central != nil {
		return nil, errWorker
	}
	dir := c.Store.Dir // Before the first start, it is made for the owner of the folder above.
	for _, err := os.Stat(dir); err != nil && dir != filepath.Dir(dir); _, err = os.Stat(dir) {
		dir = filepath.Dir(dir)
	}
	return web.OpenAccounts(c, e.quiet), becomeOwner(dir)
}

type setupLinkCommand struct {
	configFlag
	JSON bool `help:"Print links, code and fingerprint as JSON."`
}

func (c *setupLinkCommand) Run(e *env) error {
	accounts, err := c.accounts(e)
	if err != nil {
		return err
	}
	entrance, err := accounts.Entrance()
	if err != nil {
		return err
	}
	if c.JSON {
		return json.NewEncoder(e.stdout).Encode(entrance)
	}
	links := strings.Join(entrance.Links, "\n  ")
	if entrance.Code != "" {
		fmt.Fprintf(e.stdout, "To create the first admin, open:\n\n  %s\n\nSet-up code: %s\n", links, entrance.Code)
	} else {
		fmt.Fprintf(e.stdout, "This gateway has an admin. Log in at:\n\n  %s\n\nFor a forgotten password, run: gateway user password NAME\n", links)
	}
	if entrance.Fingerprint != "" {
		fmt.Fprintf(e.stdout, "The certificate's SHA-256: %s\n", entrance.Fingerprint)
	}
	return nil
}

type userCommand struct {
	List     userListCommand     `cmd:"" help:"List the users and their roles."`
	Add      userAddCommand      `cmd:"" help:"Add a user. The password is read from standard input."`
	Password userPasswordCommand `cmd:"" help:"Set a user's password, which is read from standard input."`
}

type userListCommand struct{ configFlag }

func (c *userListCommand) Run(e *env) error {
	accounts, err := c.accounts(e)
	if err != nil {
		return err
	}
	roles, err := accounts.Roles()
	for _, name := range sortedKeys(roles) {
		fmt.Fprintf(e.stdout, "%s\t%s\n", name, roles[name])
	}
	return err
}

type userAddCommand struct {
	configFlag
	Name string `arg:"" help:"The name to log in with."`
	Role string `required:"" enum:"viewer,admin" help:"A viewer reads; an admin also changes."`
}

func (c *userAddCommand) Run(e *env) error {
	return c.withPassword(e, "Added "+c.Name+" as "+c.Role+".", func(a *web.Accounts, password string) error {
		return a.Add(e.ctx, c.Name, c.Role, password)
	})
}

type userPasswordCommand struct {
	configFlag
	Name string `arg:"" help:"An existing user."`
}

func (c *userPasswordCommand) Run(e *env) error {
	return c.withPassword(e, "Set the password of "+c.Name+", whose sessions have ended.", func(a *web.Accounts, password string) error {
		return a.SetPassword(e.ctx, c.Name, password)
	})
}

func (f configFlag) withPassword(e *env, done string, do func(a *web.Accounts, password string) error) error {
	accounts, err := f.accounts(e)
	if err != nil {
		return err
	}
	password, err := readPassword(e)
	if err == nil {
		err = do(accounts, password)
	}
	if err == nil {
		fmt.Fprintln(e.stdout, done)
	}
	return err
}

// readPassword takes the first line of standard input. At a terminal it asks
// twice, and does not show what is typed.
func readPassword(e *env) (string, error) {
	lines := bufio.NewScanner(io.LimitReader(os.Stdin, 4<<10))
	read := func() (string, error) {
		scanned := make(chan bool, 1)
		go func() { scanned <- lines.Scan() }()
		select {
		case ok := <-scanned:
			if !ok {
				return "", usageError("give the password on standard input")
			}
			return strings.TrimPrefix(lines.Text(), "\ufeff"), nil
		case <-e.ctx.Done():
			return "", e.ctx.Err()
		}
	}
	restore, isTerminal := hideTyping(os.Stdin)
	if !isTerminal {
		return read()
	}
	defer restore()
	var typed [2]string
	for i, prompt := range []string{"Password: ", "Password again: "} {
		fmt.Fprint(e.stderr, prompt)
		var err error
		typed[i], err = read()
		if fmt.Fprintln(e.stderr); err != nil {
			return "", err
		}
	}
	if typed[0] != typed[1] {
		return "", errors.New("the passwords differ")
	}
	return typed[0], nil
}
