package http_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/internal/testenv"
	source "github.com/taglift/taglift/southbound/http"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// post returns the status and the text of the answer. headers are names and values.
func post(url, body string, headers ...string) string {
	request, _ := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.Status[:3] + " " + string(text)
}

func start(t *testing.T, more string) (*sourcetest.Run, string) {
	addr := testenv.FreeAddr(t)
	run := sourcetest.Start(t, source.Connector(), sourcetest.Config{Options: "listen: " + addr + "\n" + more})
	run.WaitUp(true)
	return run, "http://" + addr
}

func TestTheAnswerWaitsForTheDisk(t *testing.T) {
	run, url := start(t, "")
	run.HoldAcks(true)
	answer := make(chan string, 1)
	go func() { answer <- post(url+"/plant/oven", `{"temp": 181.5}`) }()
	run.WaitReadings("plant/oven#/temp", 1)
	if run.Stop(); strings.HasPrefix(<-answer, "2") {
		t.Error("a request that never reached the disk was answered with success")
	}
}

func TestRequests(t *testing.T) {
	run, url := start(t, "token: sesame\nmax_payload: 100")
	login := []string{"Authorization", "Bearer sesame"}
	turtle := append([]string{"Content-Type", "text/turtle", "Taglift-Id", "urn:m:1"}, login...)
	for _, c := range []struct {
		body, want string
		headers    []string
	}{
		{"1", "401", nil},
		{"1", "401", []string{"Authorization", "Bearer sesam"}},
		{"1", "401", []string{"Authorization", "Basic Og=="}},
		{"1", "403", append([]string{"Origin", "https://example.org"}, login...)},
		{strings.Repeat("1", 101), "413 the body is larger than max_payload", login},
		{"<urn:s> <urn:p> .", "422 as turtle: line 1, column 17", turtle},
		{"<urn:s> <urn:p> 1 .", "204", turtle},
		{"<urn:s> <urn:p> 1 .", "204", turtle}, // a copy
		{"2", "204", login},
	} {
		if got := post(url, c.body, c.headers...); !strings.HasPrefix(got, c.want) {
			t.Errorf("%q with %q: got %s, want %s", c.body, c.headers, got, c.want)
		}
	}
	if e := run.Events(); len(e) != 2 || len(e[0].Quads) != 1 || e[1].Readings[0].Address != "http" || len(run.Rejects()) != 1 {
		t.Errorf("stored %v and %v", e, run.Rejects())
	}
}

func TestOtherMachinesNeedALogin(t *testing.T) {
	if _, err := sourcetest.New(t, source.Connector(), sourcetest.Config{Options: "listen: 0.0.0.0:8090"}); err == nil || !strings.Contains(err.Error(), "give a token") {
		t.Errorf("got %v", err)
	}
}
