// Package api is the frame of /api/v1: a route says once who may call it, what
// it takes and what it gives, and that serves both requests and the description.
package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"time"
)

// Prefix starts the path of every route.
const Prefix = "/api/v1"

// Route is one operation.
type Route struct {
	Method, Path string // the path is a pattern of http.ServeMux, without Prefix
	Role         Role
	Summary      string
	// In has the parameters, tagged `path` or `query`, and the fields of a JSON body.
	In reflect.Type
	// Out is nil unless the answer, or each of its events, is JSON.
	Out reflect.Type
	// Takes is the media type of a body that the route reads itself, and Gives
	// that of the answer.
	Takes, Gives string
	// Looks marks a POST that changes nothing, and so is not audited.
	Looks bool
	Serve func(*Request) error
}

// Request is a call by someone who may make it.
type Request struct {
	*http.Request
	Reply http.ResponseWriter
	User  string
	Role  Role
	// Detail is what the audit log says of the call, besides its route. It must
	// hold no secret.
	Detail string
}

// None is the input or output of a route that has none.
type None struct{}

// Looking marks a POST that changes nothing.
func (r Route) Looking() Route {
	r.Looks = true
	return r
}

// Taking leaves the body, of the given media type, for the route to read and bound.
func (r Route) Taking(mediaType string) Route {
	r.Takes = mediaType
	return r
}

// Raw makes a route that writes its own answer. pattern is as "GET /streams/{name}".
func Raw[In any](pattern string, role Role, summary, gives string, serve func(*Request, In) error) Route {
	method, path, _ := strings.Cut(pattern, " ")
	return Route{Method: method, Path: path, Role: role, Summary: summary, In: reflect.TypeFor[In](), Gives: gives, Serve: func(r *Request) error {
		var in In
		if err := decode(r, &in); err != nil {
			return err
		}
		return serve(r, in)
	}}
}

// JSON makes a route that answers in JSON.
func JSON[In, Out any](pattern string, role Role, summary string, serve func(*Request, In) (Out, error)) Route {
	route := Raw(pattern, role, summary, "application/json", func(r *Request, in In) error {
		out, err := serve(r, in)
		if err != nil {
			return err
		}
		body, err := json.Marshal(out)
		if err != nil {
			return Errorf(http.StatusInternalServerError, "%v", err)
		}
		r.Reply.Header().Set("Content-Type", "application/json")
		_, _ = r.Reply.Write(body) // The client has gone.
		return nil
	})
	route.Out = reflect.TypeFor[Out]()
	return route
}

// EventStream is the media type of Server-Sent Events.
const EventStream = "text/event-stream"

// eventTimeout drops a client that has stopped reading.
const eventTimeout = 30 * time.Second

// Events makes a route that answers with Server-Sent Events, until serve returns.
// An error after the first event is sent as an event of the type "error". send
// is not for concurrent use.
func Events[In, Out any](pattern string, role Role, summary string, serve func(r *Request, in In, send func(Out) error) error) Route {
	route := Raw(pattern, role, summary, EventStream, func(r *Request, in In) error {
		control, started := http.NewResponseController(r.Reply), false
		write := func(prefix string, event any) error {
			data, err := json.Marshal(event)
			if err != nil {
				return err
			}
			started = true
			r.Reply.Header().Set("Content-Type", EventStream)
			_ = control.SetWriteDeadline(time.Now().Add(eventTimeout)) // Not every writer has one.
			defer control.SetWriteDeadline(time.Time{})                //nolint:errcheck // As above.
			fmt.Fprintf(r.Reply, "%sdata: %s\n\n", prefix, data)
			return control.Flush()
		}
		err := serve(r, in, func(out Out) error { return write("", out) })
		if err != nil && started {
			_ = write("event: error\n", Failure{err.Error()}) // The client has gone.
			return nil
		}
		return err
	})
	route.Out = reflect.TypeFor[Out]()
	return route
}
