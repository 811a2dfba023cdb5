"""One Apache Kafka with a listener for each kind of security, an authorizer, and throwaway secrets."""

import base64
import json
import secrets
import subprocess
import time

from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)

from tests.support.kafka import HOST, KafkaCluster, retry

# Every way of logging in gives this one principal, which has only the rights that a test grants.
USER = "normalizer"
# TLS alone proves nothing about the client, and neither does the harness's own clear-text listener.
SUPER_USER = "User:ANONYMOUS"
# The broker ends a SASL session of the BRIEF listener this soon, as it would when a token expires.
BRIEF_SESSION_SECONDS = 3
LISTENERS = {
    "TLS": "SSL",
    "MTLS": "SSL",
    "SASL": "SASL_SSL",
    "BRIEF": "SASL_SSL",
    "CLEAR": "SASL_PLAINTEXT",
    "MISLEADING": "SSL",
}
SCRAM_ITERATIONS = 4096  # the fewest that Kafka accepts
LOGIN_MODULES = "org.apache.kafka.common.security"


def unsigned_token(user=USER, seconds=3600):
    """A JWT as Kafka's built-in validator for development takes it."""
    now = int(time.time())
    parts = ({"alg": "none"}, {"sub": user, "iat": now - 7200, "exp": now + seconds})
    encoded = (base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts)
    return ".".join([*encoded, ""])


class SecuredKafka(KafkaCluster):
    """`files` holds NAME.crt and NAME.key for ca, broker, client and stranger, whom nobody signed."""

    def __init__(self, files):
        self.files = files
        self.password = f"pass word={secrets.token_hex(8)}"
        self.key_password = secrets.token_hex(8)
        self._write_secrets()
        super().__init__(overrides=self._security_properties(), listeners=LISTENERS)
        # This listener sends its clients on to a name that the certificate lacks.
        self.advertised_hosts["MISLEADING"] = "localhost"

    def start(self):
        super().start()
        for mechanism in (ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512):
            credential = ScramCredentialInfo(mechanism, SCRAM_ITERATIONS)
            change = UserScramCredentialUpsertion(USER, credential, self.password.encode())
            self.admin.alter_user_scram_credentials([change])[USER].result()

    def grant(self, operation, resource, name, pattern="literal"):
        rule = (
            ResourceType[resource.upper()],
            name,
            ResourcePatternType[pattern.upper()],
            f"User:{USER}",
            "*",
            AclOperation[operation.upper()],
            AclPermissionType.ALLOW,
        )
        for created in self.admin.create_acls([AclBinding(*rule)]).values():
            created.result()
        retry(lambda: self.admin.describe_acls(AclBindingFilter(*rule)).result(), "an ACL to apply")

    def login(self, way):
        """The connection settings for one way in. Secrets come from files."""
        tls = {"security_protocol": "SSL", "ssl_ca_file": self.files / "ca.crt"}
        if way == "TLS":
            return {**tls, "brokers": self.listener_address("TLS")}
        if way == "mutual TLS":
            return {
                **tls,
                "brokers": self.listener_address("MTLS"),
                "ssl_cert_file": self.files / "client.crt",
                "ssl_key_file": self.files / "client.key",
                "ssl_key_password_file": self.files / "key-password",
            }
        sasl = {
            "brokers": self.listener_address("SASL"),
            "security_protocol": "SASL_SSL",
            "sasl_mechanism": way,
        }
        if way == "OAUTHBEARER":
            return {**tls, **sasl, "sasl_token_file": self.files / "token"}
        return {**tls, **sasl, "sasl_username": USER, "sasl_password_file": self.files / "password"}

    def _write_secrets(self):
        (self.files / "password").write_text(f"{self.password}\n")
        (self.files / "key-password").write_text(f"{self.key_password}\n")
        (self.files / "token").write_text(f"{unsigned_token()}\n")
        signed = ("-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE")
        self._certify("ca", "test authority", "-nodes", "-addext", "keyUsage=critical,keyCertSign")
        self._certify("stranger", USER, "-nodes")
        self._certify("broker", "broker", "-nodes", *signed, "-addext", f"subjectAltName=IP:{HOST}")
        self._certify("client", USER, "-passout", "file:key-password", *signed)
        key_and_certificate = [(self.files / f"broker.{part}").read_text() for part in ("key", "crt")]
        (self.files / "broker.pem").write_text("".join(key_and_certificate))

    def _certify(self, name, subject, *options):
        command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"]
        command += ["-subj", f"/CN={subject}", "-keyout", f"{name}.key", "-out", f"{name}.crt", *options]
        subprocess.run(command, cwd=self.files, check=True, capture_output=True)

    def _security_properties(self):
        plain = f'{LOGIN_MODULES}.plain.PlainLoginModule required user_{USER}="{self.password}";'
        scram = f"{LOGIN_MODULES}.scram.ScramLoginModule required;"
        oauth = (
            f"{LOGIN_MODULES}.oauthbearer.OAuthBearerLoginModule required "
            'unsecuredLoginStringClaim_sub="broker";'
        )
        mechanisms = {
            "sasl": {"PLAIN": plain, "SCRAM-SHA-256": scram, "SCRAM-SHA-512": scram, "OAUTHBEARER": oauth},
            "brief": {"OAUTHBEARER": oauth},
            "clear": {"PLAIN": plain},
        }
        properties = {
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": SUPER_USER,
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self.files / "broker.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.files / "ca.crt",
            "ssl.principal.mapping.rules": "RULE:^CN=(.*)$/$1/",
            "listener.name.mtls.ssl.client.auth": "required",
            "listener.name.brief.oauthbearer.connections.max.reauth.ms": BRIEF_SESSION_SECONDS * 1000,
        }
        for listener, modules in mechanisms.items():
            properties[f"listener.name.{listener}.sasl.enabled.mechanisms"] = ",".join(modules)
            for mechanism, module in modules.items():
                properties[f"listener.name.{listener}.{mechanism.lower()}.sasl.jaas.config"] = module
        return properties
