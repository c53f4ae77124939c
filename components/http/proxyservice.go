package http

import (
	"fmt"
	"strings"

	"millrace/components/internal/netio"
	"millrace/proc"
	"millrace/service/proxyconfig"
)

func init() {
	proc.RegisterService("org.apache.nifi.proxy.StandardProxyConfigurationService", proxyService)
}

func proxyService(s *proc.Spec) proc.Enable[proxyconfig.Proxy] {
	s.Doc("Names a proxy for other components to connect through. The proxy looks up the names of hosts.").Stable().Pure()
	s.Tags("socks", "http")
	kind := s.Enum("Proxy Type", "DIRECT", "HTTP", "SOCKS").Was("proxy-type").Default("DIRECT").Doc("What the proxy speaks. DIRECT means that there is none.")
	version := s.Enum("SOCKS Version", "SOCKS4", "SOCKS5").Was("socks-version").Default("SOCKS5").When(kind.Is("SOCKS")).Doc("SOCKS4 takes no password.")
	used := kind.Is("HTTP", "SOCKS")
	host := s.String("Proxy Server Host").Was("proxy-server-host").Env().When(used).Doc("The proxy's name or address.")
	port := netio.DeclarePort(s, "Proxy Server Port").Was("proxy-server-port").Env().When(used).Doc("The proxy's port.")
	user := s.String("Proxy User Name").Was("proxy-user-name").Optional().Env().When(used).Doc("The user, if the proxy asks for one.")
	password := s.String("Proxy User Password").Was("proxy-user-password").Optional().Sensitive().Env().When(used).Doc("The user's password.")
	s.Validate(func() error {
		switch {
		case password.IsSet() && !user.IsSet():
			return fmt.Errorf("%q is set without %q", password.Name(), user.Name())
		case password.IsSet() && version.Get() == "SOCKS4":
			return fmt.Errorf("%q is set, and SOCKS4 cannot send one", password.Name())
		}
		return nil
	})
	return func(*proc.Ctx) (proxyconfig.Proxy, error) {
		p := proxyconfig.Proxy{Kind: proxyKinds[kind.Get()], Address: netio.Address(host.Get(), port.Get()), User: user.Get(), Password: password.Get()}
		if version.Get() == "SOCKS4" {
			p.Kind = proxyconfig.SOCKS4
		}
		return p, nil
	}
}

var proxyKinds = map[string]proxyconfig.Kind{"DIRECT": proxyconfig.Direct, "HTTP": proxyconfig.HTTP, "SOCKS": proxyconfig.SOCKS5}

// declareOwnProxy declares the service, and the properties that NiFi 1's InvokeHTTP had in its place.
func declareOwnProxy(s *proc.Spec) func() proxyconfig.Proxy {
	service := proxyconfig.Declare(s)
	host := s.String("Proxy Host").Optional().Env().Doc("A proxy, as flows from NiFi 1 name it. Prefer the service.")
	port := netio.DeclarePort(s, "Proxy Port").Env().When(host.Is()).Doc("That proxy's port.")
	kind := proc.Parsed(s, "Proxy Type", func(text string) (proxyconfig.Kind, error) {
		if kind, ok := proxyKinds[strings.ToUpper(text)]; ok {
			return kind, nil
		}
		return 0, fmt.Errorf("which is neither %q nor %q", "http", "socks")
	}).Default("http").Env().When(host.Is()).Doc("What it speaks: http or socks.")
	user := s.String("Proxy Username").Was("invokehttp-proxy-user").Optional().Env().When(host.Is()).Doc("The user, if it asks for one.")
	password := s.String("Proxy Password").Was("invokehttp-proxy-password").Optional().Sensitive().Env().When(host.Is()).Doc("That user's password.")
	s.Validate(func() error {
		if host.IsSet() && service.IsSet() {
			return fmt.Errorf("%q and %q are both set. Unset one", host.Name(), service.Name())
		}
		return nil
	})
	return func() proxyconfig.Proxy {
		if !host.IsSet() {
			return proxyconfig.Of(service.Get())
		}
		return proxyconfig.Proxy{Kind: kind.Get(), Address: netio.Address(host.Get(), port.Get()), User: user.Get(), Password: password.Get()}
	}
}
