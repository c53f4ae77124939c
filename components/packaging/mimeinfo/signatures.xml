<!-- What the mimetype library does not recognize, or judges otherwise than NiFi does. The library's answer has priority 50. -->
<mime-info>
  <mime-type type="application/flowfile-v3"><magic priority="70"><match value="NiFiFF3"/></magic></mime-type>
  <mime-type type="application/flowfile-v1">
    <magic priority="70"><match value="flowfile.attributes\0"/></magic>
  </mime-type>
  <mime-type type="application/x-compress"><magic><match value="0x1f9d"/></magic></mime-type>
  <mime-type type="application/pdf"><magic><match value="%PDF-"/></magic></mime-type>
  <mime-type type="application/postscript"><magic><match value="%!PS"/></magic></mime-type>
  <mime-type type="application/rtf"><magic><match value="{\\rtf"/></magic></mime-type>

  <!-- Zips. An office file whose parts are in another order is known only by its name. -->
  <mime-type type="application/java-archive">
    <magic priority="55"><match value="PK\x03\x04"><match value="META-INF/MANIFEST.MF" offset="0:1024"/></match></magic>
  </mime-type>
  <mime-type type="application/x-tika-ooxml">
    <magic priority="55">
      <match value="PK\x03\x04"><match value="[Content_Types].xml" offset="30"/><match value="_rels/.rels" offset="30"/></match>
    </magic>
  </mime-type>
  <mime-type type="application/vnd.openxmlformats-officedocument.spreadsheetml.sheet">
    <magic priority="60"><match value="[Content_Types].xml" offset="30"><match value="xl/_rels/workbook.xml.rels" offset="30:4096"/></match></magic>
  </mime-type>
  <mime-type type="application/vnd.openxmlformats-officedocument.wordprocessingml.document">
    <magic priority="60"><match value="[Content_Types].xml" offset="30"><match value="word/_rels/document.xml.rels" offset="30:4096"/></match></magic>
  </mime-type>
  <mime-type type="application/vnd.openxmlformats-officedocument.presentationml.presentation">
    <magic priority="60"><match value="[Content_Types].xml" offset="30"><match value="ppt/slides/_rels/slide" offset="30:4096"/></match></magic>
  </mime-type>

  <!-- Markup. -->
  <mime-type type="application/xml">
    <magic>
      <match value="&lt;?xml" type="stringignorecase"/>
      <match value="\xef\xbb\xbf&lt;?xml"/>
      <match value="0xfffe"><match value="&lt;?xml" type="unicodeLE" offset="2"/></match>
      <match value="0xfeff"><match value="&lt;?xml" type="unicodeBE" offset="2"/></match>
    </magic>
    <magic priority="30"><match value="&lt;!--"/></magic>
  </mime-type>
  <mime-type type="text/html">
    <magic priority="60"><match value="&lt;"><match type="regex" value="(?i)&lt;(h[123]|div|title|head|body|html)[> ]"/></match></magic>
    <magic priority="40">
      <match value="&lt;!doctype html" type="stringignorecase" offset="0:64"/>
      <match value="&lt;html" type="stringignorecase" offset="0:128"/>
      <match value="&lt;head" type="stringignorecase" offset="0:64"/>
      <match value="&lt;title" type="stringignorecase" offset="0:64"/>
    </magic>
    <root-XML localName="html"/><root-XML localName="HTML"/><root-XML localName="body"/><root-XML localName="BODY"/>
    <root-XML localName="p"/><root-XML localName="script"/><root-XML localName="iframe"/><root-XML localName="frameset"/>
  </mime-type>
  <mime-type type="application/xhtml+xml"><root-XML localName="html" namespaceURI="http://www.w3.org/1999/xhtml"/></mime-type>
  <mime-type type="image/svg+xml">
    <magic><match value="&lt;svg"><match value="http://www.w3.org/2000/svg" offset="5:256"/></match></magic>
    <root-XML localName="svg" namespaceURI="http://www.w3.org/2000/svg"/>
  </mime-type>
  <mime-type type="application/x-plist"><root-XML localName="plist"/></mime-type>
  <mime-type type="application/rss+xml"><root-XML localName="rss"/></mime-type>
  <mime-type type="application/atom+xml"><root-XML localName="feed" namespaceURI="http://www.w3.org/2005/Atom"/></mime-type>
  <mime-type type="application/rdf+xml"><root-XML localName="RDF" namespaceURI="http://www.w3.org/1999/02/22-rdf-syntax-ns#"/></mime-type>
  <mime-type type="application/xslt+xml"><root-XML localName="stylesheet" namespaceURI="http://www.w3.org/1999/XSL/Transform"/></mime-type>
  <mime-type type="application/vnd.google-earth.kml+xml">
    <root-XML localName="kml"/><root-XML localName="kml" namespaceURI="http://www.opengis.net/kml/2.2"/>
  </mime-type>

  <!-- Other text. -->
  <mime-type type="text/plain">
    <magic priority="20"><match value="0xefbbbf"/><match value="0xfffe"/><match value="0xfeff"/></magic>
  </mime-type>
  <mime-type type="application/x-sh"><magic><match value="#!/"/><match value="#! /"/></magic></mime-type>
  <mime-type type="text/x-python">
    <magic priority="55"><match value="#!"><match type="regex" value="#! ?(/usr(/local)?)?/bin/python"/></match></magic>
  </mime-type>
  <mime-type type="text/x-perl">
    <magic priority="55"><match value="#!"><match type="regex" value="#!(/usr(/local)?)?/bin/perl"/></match></magic>
  </mime-type>
  <mime-type type="application/x-bat"><magic><match value="@echo off" type="stringignorecase"/></magic></mime-type>
  <mime-type type="application/x-x509-cert"><magic><match value="-----BEGIN CERTIFICATE-----"/></magic></mime-type>
  <mime-type type="application/x-x509-key">
    <magic><match value="-----BEGIN "><match value=" KEY-----" offset="11:32"/></match></magic>
  </mime-type>
  <mime-type type="image/x-portable-pixmap"><magic><match value="P6\n"/></magic></mime-type>
  <mime-type type="text/x-php"><magic><match value="&lt;?php"/></magic></mime-type>
  <mime-type type="text/x-vcard"><magic><match value="BEGIN:VCARD"/></magic></mime-type>
  <mime-type type="text/calendar"><magic><match value="BEGIN:VCALENDAR"><match value="\nVERSION:2.0" offset="15:360"/></match></magic></mime-type>
  <mime-type type="text/vtt"><magic><match value="WEBVTT\n"/><match value="WEBVTT\r"/></magic></mime-type>
  <mime-type type="application/warc"><magic priority="55"><match value="WARC/"/></magic></mime-type>
  <mime-type type="application/mbox">
    <magic priority="70">
      <match value="From "><match type="regex" value="\n(From|Date|Subject|Received|Delivered-To): " offset="32:256"/></match>
    </magic>
  </mime-type>
  <mime-type type="message/rfc822">
    <magic priority="45">
      <match value="return-path:" type="stringignorecase"/>
      <match value="message-id:" type="stringignorecase"/>
      <match value=":" offset="2:40">
        <match type="regex" value="(?i)^(From|To|Date|Subject|Received|Delivered-To|MIME-Version|Content-Type|(X|DKIM|ARC)-[a-z-]+):">
          <match type="regex" value="(?i)\n(From|To|Date|Subject|Received|Message-ID|MIME-Version|Content-Type):" offset="0:1024"/>
        </match>
      </match>
    </magic>
  </mime-type>
</mime-info>
