// Package box is how the web UI and the commands ask the image's root service
// for what they may not do themselves. It is HTTP over a Unix socket that only
// root and the gateway's user can open. The protocol is private to one release.
package box

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
)

// socketVariable names the root service's socket. The image sets it for the gateway
// and for SSH, so that no other process, such as a test, can restart a box by accident.
const socketVariable = "TAGLIFT_APPLIANCE_SOCKET"

// MaxBundle is more than a slot holds.
const MaxBundle = 1 << 30

// Status is the state of a box.
type Status struct {
	Version  string   `json:"version"`  // of the running root
	Slot     string   `json:"slot"`     // that it is in
	Settings Settings `json:"settings"` // in force, redacted
	// ConfirmWithin is the seconds until the settings are taken back, or 0 if they are kept.
	ConfirmWithin int      `json:"confirm_within"`
	Links         []Link   `json:"links"`
	Update        Update   `json:"update"`
	Problems      []string `json:"problems"`
}

// Link is an Ethernet port as it is now.
type Link struct {
	Name      string   `json:"name"`
	MAC       string   `json:"mac"`
	Connected bool     `json:"connected"`
	Addresses []string `json:"addresses"` // with their prefix lengths
}

// Update is how far the latest update has come.
type Update struct {
	State   UpdateState `json:"state"`
	Version string      `json:"version,omitempty"`
}

// UpdateState is a step of an update.
type UpdateState string

// An update goes through these in order, and ends as one of the last two.
const (
	NoUpdate   UpdateState = "none"
	Installing UpdateState = "installing"
	Installed  UpdateState = "installed"
	OnTrial    UpdateState = "on_trial"
	Confirmed  UpdateState = "confirmed"
	RolledBack UpdateState = "rolled_back"
)

// Refusal is the service's answer to a call that it did not carry out.
type Refusal struct {
	Text string `json:"text"`
}

func (r *Refusal) Error() string { return r.Text }

// ErrNoBox is the error of every call on a machine that does not run the image.
var ErrNoBox = errors.New("this machine does not run the Taglift image")

// Client calls the root service at a socket.
type Client struct{ Socket string }

// FromEnvironment returns the client of the box that the process was told of, if any.
func FromEnvironment() Client { return Client{Socket: os.Getenv(socketVariable)} }

// Status returns the state of the box.
func (c Client) Status(ctx context.Context) (Status, error) { return c.call(ctx, "status", nil) }

// Try puts settings in force until Confirm, TakeBack, a restart or a time limit.
func (c Client) Try(ctx context.Context, s Settings) (Status, error) {
	body, err := json.Marshal(s)
	if err != nil {
		return Status{}, err
	}
	return c.call(ctx, "try", bytes.NewReader(body))
}

// Confirm keeps the settings that are being tried.
func (c Client) Confirm(ctx context.Context) (Status, error) { return c.call(ctx, "confirm", nil) }

// TakeBack returns to the settings that were last confirmed.
func (c Client) TakeBack(ctx context.Context) (Status, error) { return c.call(ctx, "take-back", nil) }

// Install writes a signed bundle into the idle slot, which the next start then tries.
func (c Client) Install(ctx context.Context, bundle io.Reader) (Status, error) {
	return c.call(ctx, "install", bundle)
}

// Restart has the box shut down cleanly and start again.
func (c Client) Restart(ctx context.Context) (Status, error) { return c.call(ctx, "restart", nil) }

func (c Client) call(ctx context.Context, name string, body io.Reader) (status Status, err error) {
	if c.Socket == "" {
		return status, ErrNoBox
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://box/"+name, body)
	if err != nil {
		return status, err
	}
	transport := http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", c.Socket)
	}}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return status, fmt.Errorf("cannot reach taglift-appliance.service: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		refusal := &Refusal{Text: response.Status}
		_ = json.NewDecoder(response.Body).Decode(refusal) // The status stands in.
		return status, refusal
	}
	err = json.NewDecoder(response.Body).Decode(&status)
	return status, err
}
