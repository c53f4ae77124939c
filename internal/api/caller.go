package api

import "net/http"

// userOf returns who sent a request.
func userOf(*http.Request) string { return "anonymous" }

// baseOf returns the URL of the API as the sender of a request reaches it, without a final slash.
func baseOf(r *http.Request) string {
	if r.TLS != nil {
		return "https://" + r.Host + Prefix
	}
	return "http://" + r.Host + Prefix
}
