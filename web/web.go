// Package web is what the server shows a browser at /nifi. It holds nothing secret, and is served to anyone.
package web

import (
	"embed"
	"html/template"
	"io/fs"
	"net/http"
	"strings"
)

//go:embed index.html static
var files embed.FS

var index = template.Must(template.ParseFS(files, "index.html"))

// Policy is the Content-Security-Policy that the page works under.
const Policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'self'; form-action 'none'; frame-ancestors 'none'"

// A Page is what the page must know before anyone has signed in.
type Page struct {
	Prefix              string // a proxy's path
	Banner, BannerColor string
}

// Serve answers a request for the page or one of its files, and reports whether it was one.
func Serve(w http.ResponseWriter, r *http.Request, page Page) bool {
	name, ok := strings.CutPrefix(r.URL.Path+"/", "/nifi/")
	if !ok || r.Method != http.MethodGet && r.Method != http.MethodHead {
		return false
	}
	if name = strings.TrimSuffix(name, "/"); name == "" || name == "login" {
		w.Header().Set("Content-Security-Policy", Policy)
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_ = index.Execute(w, page) // it fails only if the browser has gone
		return true
	}
	if info, err := fs.Stat(files, "static/"+name); err != nil || info.IsDir() {
		return false
	}
	http.ServeFileFS(w, r, files, "static/"+name)
	return true
}
