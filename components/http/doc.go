// Package http holds the processors that call and serve HTTP, and the services that they use.
package http
