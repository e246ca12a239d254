package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

// Failure is the body of every answer that is an error.
type Failure struct {
	Error string `json:"error"`
}

type statusError struct {
	status int
	error
}

// Errorf returns an error with an HTTP status. Any other error of a route is
// taken to be about what was asked, and gets 422.
func Errorf(status int, format string, args ...any) error {
	return statusError{status, fmt.Errorf(format, args...)}
}

// Status returns the HTTP status of a route's result.
func Status(err error) int {
	if known, ok := errors.AsType[statusError](err); ok {
		return known.status
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return http.StatusRequestEntityTooLarge
	}
	if err != nil {
		return http.StatusUnprocessableEntity
	}
	return http.StatusOK
}

// Fail answers with an error.
func Fail(w http.ResponseWriter, err error) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Del("Content-Disposition")
	w.WriteHeader(Status(err))
	_ = json.NewEncoder(w).Encode(Failure{err.Error()}) // The client has gone.
}
