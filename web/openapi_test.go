package web_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/webtest"
)

// description fetches the document, and has an independent implementation check it.
func description(t *testing.T, rig *webtest.Rig) *openapi3.T {
	var text json.RawMessage
	rig.Call(http.MethodGet, "/openapi.json", nil, &text)
	document, err := openapi3.NewLoader().LoadFromData(text)
	if err == nil {
		err = document.Validate(t.Context())
	}
	if err != nil || document.OpenAPI != "3.1.0" {
		t.Fatalf("the document is not valid OpenAPI 3.1: %v", err)
	}
	return document
}

func TestTheDescriptionHasTheRoutesThatAreServed(t *testing.T) {
	rig := webtest.Start(t, site)
	var described, served []string
	for path, item := range description(t, rig).Paths.Map() {
		for method, op := range item.Operations() {
			described = append(described, fmt.Sprint(method, " ", path, " ", op.Extensions["x-role"]))
			if op.Summary == "" {
				t.Errorf("%s %s has no summary", method, path)
			}
			// An admin's route refuses a viewer, where one that is not there answers 404.
			if op.Extensions["x-role"] == "admin" {
				if status := statusOf(t, rig.AsViewer(rig.Request(method, pathOf(path), nil))); status != http.StatusForbidden {
					t.Errorf("%s %s is described, and a viewer got %d", method, path, status)
				}
			}
		}
	}
	for _, route := range rig.Server.Routes() {
		served = append(served, fmt.Sprint(route.Method, " ", strings.ReplaceAll(route.Path, "...", ""), " ", route.Role))
	}
	slices.Sort(described)
	slices.Sort(served)
	if !slices.Equal(described, served) {
		t.Errorf("described: %q\nserved: %q", described, served)
	}
}

func TestRealAnswersFitTheirSchemas(t *testing.T) {
	rig := webtest.Start(t, site)
	var document any
	rig.Call(http.MethodGet, "/openapi.json", nil, &document)
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("urn:api", document); err != nil {
		t.Fatal(err)
	}
	// fit holds a body to the schema of the request or response at a JSON Pointer.
	fit := func(pointer string, body []byte) error {
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
		if err != nil {
			return err
		}
		schema, err := compiler.Compile("urn:api#" + pointer + "/content/application~1json/schema")
		if err != nil {
			t.Fatal(err)
		}
		return schema.Validate(value)
	}
	answered := 0
	call := func(method, pattern, body string) {
		operation := "/paths/" + url.PathEscape(strings.NewReplacer("...", "", "/", "~1").Replace(pattern)) + "/" + strings.ToLower(method)
		request := rig.Request(method, pathOf(pattern), nil)
		if body != "" {
			request = rig.Request(method, pathOf(pattern), json.RawMessage(body))
			if err := fit(operation+"/requestBody", []byte(body)); err != nil {
				t.Errorf("the body of %s %s: %v", method, pattern, err)
			}
		}
		status, answer := rig.Send(request)
		response := "/components/responses/failure"
		if status == http.StatusOK {
			response = operation + "/responses/200"
			answered++
		} else if body != "" {
			t.Errorf("%s %s: %d %s", method, pattern, status, answer)
		}
		if err := fit(response, answer); err != nil {
			t.Errorf("%s %s: %v\n%s", method, pattern, err, answer)
		}
	}
	call("POST", "/users", `{"name": "plant", "role": "viewer", "password": "correct horse"}`)
	call("POST", "/tokens", `{"name": "plant", "role": "admin"}`)
	looked := 0
	for _, route := range rig.Server.Routes() {
		if route.Out != nil && route.Gives != api.EventStream && (route.Method == http.MethodGet || route.Looks) {
			call(route.Method, route.Path, "")
			looked++
		}
	}
	if t.Logf("%d routes looked at, %d answers with status 200", looked, answered); answered < looked/2 {
		t.Error("too few routes answered for this to show anything")
	}

	for _, wrong := range []string{`[{"name": "a", "role": "root", "created": "2026-01-01T00:00:00Z"}]`, `[{"name": "a"}]`, `{}`} {
		if fit("/paths/~1users/get/responses/200", []byte(wrong)) == nil {
			t.Errorf("%s fits the schema of the users", wrong)
		}
	}
}
