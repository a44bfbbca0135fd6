import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.math.BigInteger;
import java.net.InetAddress;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.MessageDigest;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.RSAPrivateCrtKeySpec;
import java.security.spec.RSAPublicKeySpec;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Random;
import java.util.concurrent.FutureTask;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLServerSocket;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;

/** Clients upload a file over TLS, and the server answers each with the digest of what it received. */
public class TlsUpload {

    static final String[] SUITES = {
        "TLS_AES_128_GCM_SHA256",
        "TLS_AES_256_GCM_SHA384",
        "TLS_CHACHA20_POLY1305_SHA256",
    };
    static final int CONNECTIONS = 24;
    static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    public static void main(String[] args) throws Exception {
        byte[] file = new byte[1 << 19];
        new Random(1).nextBytes(file);
        KeyStore store = selfSigned();
        KeyManagerFactory keys = KeyManagerFactory.getInstance("SunX509");
        keys.init(store, new char[0]);
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(store);
        SSLContext server = SSLContext.getInstance("TLSv1.3");
        server.init(keys.getKeyManagers(), null, null);
        try (var listener = (SSLServerSocket) server.getServerSocketFactory().createServerSocket(0, 8, LOOPBACK)) {
            Laps.run(args, () -> {
                var serving = new FutureTask<>(() -> serve(listener));
                Thread thread = new Thread(serving);
                thread.setDaemon(true);
                thread.start();
                long hash = 0;
                for (int i = 0; i < CONNECTIONS; i++) {
                    hash =
                        hash * 31
                        + upload(trust, listener.getLocalPort(), SUITES[i % SUITES.length], file, i).hashCode();
                }
                return "connections=" + CONNECTIONS + " bytes=" + serving.get() + " hash=" + hash;
            });
        }
    }

    static String upload(TrustManagerFactory trust, int port, String suite, byte[] file, int skip) throws Exception {
        // A new context has no session to resume, so every handshake is a full one.
        SSLContext client = SSLContext.getInstance("TLSv1.3");
        client.init(null, trust.getTrustManagers(), null);
        try (var socket = (SSLSocket) client.getSocketFactory().createSocket(LOOPBACK, port)) {
            socket.setTcpNoDelay(true);
            socket.setEnabledCipherSuites(new String[] { suite });
            DataOutputStream out = new DataOutputStream(new BufferedOutputStream(socket.getOutputStream()));
            out.writeInt(file.length - skip);
            out.write(file, skip, file.length - skip);
            out.flush();
            return (
                socket.getSession().getCipherSuite() + HexFormat.of().formatHex(socket.getInputStream().readAllBytes())
            );
        }
    }

    static long serve(SSLServerSocket listener) throws Exception {
        long bytes = 0;
        for (int i = 0; i < CONNECTIONS; i++) {
            try (var socket = listener.accept()) {
                socket.setTcpNoDelay(true);
                DataInputStream in = new DataInputStream(socket.getInputStream());
                byte[] file = in.readNBytes(in.readInt());
                socket.getOutputStream().write(MessageDigest.getInstance("SHA-256").digest(file));
                bytes += file.length;
            }
        }
        return bytes;
    }

    /** A throwaway key from fixed primes, with the smallest certificate that X.509 allows. */
    static KeyStore selfSigned() throws Exception {
        Random random = new Random(2);
        BigInteger p = new BigInteger(1024, random).setBit(1023).setBit(1022).nextProbablePrime();
        BigInteger q = new BigInteger(1024, random).setBit(1023).setBit(1022).nextProbablePrime();
        BigInteger n = p.multiply(q);
        BigInteger e = BigInteger.valueOf(65537);
        BigInteger p1 = p.subtract(BigInteger.ONE);
        BigInteger q1 = q.subtract(BigInteger.ONE);
        BigInteger d = e.modInverse(p1.multiply(q1));
        KeyFactory rsa = KeyFactory.getInstance("RSA");
        PrivateKey key = rsa.generatePrivate(
            new RSAPrivateCrtKeySpec(n, e, d, p, q, d.mod(p1), d.mod(q1), q.modInverse(p))
        );

        byte[] sha256WithRsa = der(0x30, der(0x06, HexFormat.of().parseHex("2a864886f70d01010b")), der(0x05));
        byte[] name = der(
            0x30,
            der(0x31, der(0x30, der(0x06, new byte[] { 0x55, 4, 3 }), der(0x0c, "localhost".getBytes())))
        );
        byte[] validity = der(0x30, der(0x17, "000101000000Z".getBytes()), der(0x18, "29991231000000Z".getBytes()));
        byte[] body = der(
            0x30,
            der(0x02, new byte[] { 1 }),
            sha256WithRsa,
            name,
            validity,
            name,
            rsa.generatePublic(new RSAPublicKeySpec(n, e)).getEncoded()
        );
        Signature signer = Signature.getInstance("SHA256withRSA");
        signer.initSign(key);
        signer.update(body);
        byte[] encoded = der(0x30, body, sha256WithRsa, der(0x03, new byte[1], signer.sign()));
        Certificate certificate = CertificateFactory.getInstance("X.509").generateCertificate(
            new ByteArrayInputStream(encoded)
        );

        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        store.setKeyEntry("server", key, new char[0], new Certificate[] { certificate });
        return store;
    }

    static byte[] der(int tag, byte[]... parts) {
        int length = Arrays.stream(parts)
            .mapToInt(part -> part.length)
            .sum();
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.write(tag);
        if (length > 127) {
            out.write(length > 255 ? 0x82 : 0x81);
        }
        if (length > 255) {
            out.write(length >> 8);
        }
        out.write(length);
        for (byte[] part : parts) {
            out.writeBytes(part);
        }
        return out.toByteArray();
    }
}
