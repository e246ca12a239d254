package amqpsink_test

import (
	"fmt"
	"strings"

	"github.com/taglift/taglift/internal/testenv"
)

func mutualTLS(trusted, own testenv.Certs) string {
	return fmt.Sprintf("tls: {ca: %s, cert: %s, key: %s}\n", trusted.CA, own.Cert, own.Key)
}

func logins(t *trial) {
	q, certs := t.queue(nil), t.rabbit.Certs
	plain, secure := "amqp://"+t.rabbit.Addr, "amqps://"+t.rabbit.TLSAddr
	for _, login := range [][2]string{
		{plain, ""}, // guest, or ANONYMOUS
		{plain, "username: taglift\npassword: taglift\n"},
		{"amqp://taglift:t%61glift@" + t.rabbit.Addr, ""},
		{"amqp://taglift@" + t.rabbit.Addr, "password: taglift\n"},
		{secure, mutualTLS(certs, certs) + "username: guest\npassword: guest\n"},
		{secure, mutualTLS(certs, certs)},
		{secure, mutualTLS(certs, certs) + "sasl: external\n"},
	} {
		t.store(3)
		run := t.startAt(login[0], login[1]+q.direct())
		t.arrives(run, q)
		run.Stop()
	}

	// Only the certificate's user is barred from this virtual host.
	url, options := t.inPlant(secure)
	says(t.startAt(url, options+mutualTLS(certs, certs)+q.direct()), map[string]string{"amqp": "user 'taglift'", "amqp1": "virtual host"}[t.Type])
}

// inPlant returns the URL and the options that select the virtual host "plant".
func (t *trial) inPlant(base string) (url, options string) {
	if t.Type == "amqp1" {
		return base, "hostname: \"vhost:plant\"\n"
	}
	return base + "/plant", ""
}

func virtualHost(t *trial) {
	t.vhost = "plant"
	q := t.queue(nil)
	t.store(3)
	url, options := t.inPlant("amqp://guest:guest@" + t.rabbit.Addr)
	t.arrives(t.startAt(url, options+q.direct()), q)
}

func refusals(t *trial) {
	q, certs, strange := t.queue(nil), t.rabbit.Certs, testenv.MakeCerts(t)
	plain, secure := "amqp://"+t.rabbit.Addr, "amqps://"+t.rabbit.TLSAddr
	t.store(3)
	for _, c := range []struct{ url, options, reason string }{
		{secure, mutualTLS(strange, certs), "check tls.ca"},
		{secure, strings.Replace(mutualTLS(certs, certs), "{", "{server_name: other.example, ", 1), "tls.server_name"},
		{secure, mutualTLS(certs, strange), "check tls.cert"},
		{secure, "tls: {ca: " + certs.CA + "}\n", "check tls.cert"},
		{"amqps://" + t.rabbit.Addr, "", "check the port"},
		{plain, "username: reader\npassword: reader\n", "refuses"},
	} {
		run := t.startAt(c.url, c.options+q.direct())
		if status := says(run, c.reason); !status.Paused {
			t.Errorf("with %s the status is %+v", c.options, status)
		}
		t.books(run, 3)
		run.Stop()
	}
}
