"""A broker that also speaks TLS and SCRAM, with certificates that are made on the spot."""

import subprocess

from confluent_kafka.admin import ScramCredentialInfo, ScramMechanism, UserScramCredentialUpsertion

from kafka_broker import PASSWORD, USER, Broker, free_ports

KEY_PASSWORD = "blue-kettle-orchard"
SCRAM = "SCRAM-SHA-512"
PROTOCOLS = {"TLS": "SSL", "MUTUAL": "SSL", "BOTH": "SASL_SSL"}


def certify(folder, name, *options):
    """Write NAME.crt and NAME.key."""
    key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-keyout", f"{name}.key")
    command = ["openssl", "req", "-x509", *key, "-subj", f"/CN={name}", "-out", f"{name}.crt", *options]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


class SecureBroker(Broker):
    """Adds the listeners `addresses`: TLS alone, TLS that wants a client certificate, and SASL over TLS."""

    def __init__(self, folder):
        super().__init__(folder)
        self.port = free_ports(6)
        self.address = self.settings["bootstrap.servers"] = f"127.0.0.1:{self.port}"
        self.sasl_address = f"127.0.0.1:{self.port + 2}"
        self.addresses = {name: f"127.0.0.1:{port}" for port, name in enumerate(PROTOCOLS, self.port + 3)}

    def make_certificates(self):
        signed = ("-CA", "authority.crt", "-CAkey", "authority.key", "-addext", "basicConstraints=CA:FALSE")
        certify(self.folder, "authority", "-noenc")
        certify(self.folder, "stranger", "-noenc")
        certify(self.folder, "127.0.0.1", "-noenc", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
        certify(self.folder, "client", "-passout", f"pass:{KEY_PASSWORD}", *signed)
        parts = [(self.folder / f"127.0.0.1.{kind}").read_text() for kind in ("key", "crt")]
        (self.folder / "broker.pem").write_text("".join(parts))

    def start(self):
        self.make_certificates()
        controller = f"127.0.0.1:{self.port + 1}"
        usual = {"PLAINTEXT": self.address, "CONTROLLER": controller, "SASL": self.sasl_address}
        protocols = {
            "PLAINTEXT": "PLAINTEXT",
            "CONTROLLER": "PLAINTEXT",
            "SASL": "SASL_PLAINTEXT",
        } | PROTOCOLS
        modules = "org.apache.kafka.common.security"
        super().start(
            "listeners=" + ",".join(f"{name}://{at}" for name, at in (usual | self.addresses).items()),
            "listener.security.protocol.map=" + ",".join(map(":".join, protocols.items())),
            "ssl.keystore.type=PEM",
            f"ssl.keystore.location={self.folder / 'broker.pem'}",
            "ssl.truststore.type=PEM",
            f"ssl.truststore.location={self.folder / 'authority.crt'}",
            "listener.name.mutual.ssl.client.auth=required",
            f"listener.name.both.sasl.enabled.mechanisms=PLAIN,{SCRAM}",
            "listener.name.both.plain.sasl.jaas.config="
            f'{modules}.plain.PlainLoginModule required user_{USER}="{PASSWORD}";',
            f"listener.name.both.{SCRAM.lower()}.sasl.jaas.config={modules}.scram.ScramLoginModule required;",
        )
        info = ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096)
        user = UserScramCredentialUpsertion(USER, info, PASSWORD.encode())
        self.admin.alter_user_scram_credentials([user])[USER].result()
