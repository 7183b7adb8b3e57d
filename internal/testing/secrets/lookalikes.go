package secrets

const lookAlikes = `
"@inquirer/password": "^4.0.10",
{"@inquirer/password": "^4.0.10", "js-cookie": "3.0.5"}
"generate-password": "~1.7.1",
"next-auth": "5.0.0-beta.25",
"@acme/secret": "workspace:*",
"registry-auth-token": ">=5.0.2 <6",
"secure-password": "latest",
"check-password": "github:acme/check-password#v2",
"meter-password": "next",
rpassword = "7.3"
jsonwebtoken = "9.3.0"
rpassword = { version = "7" }
  secure-password: 4.0.0
django-secret==1.2.3
"./password": "./dist/password.js",
ACCESS_TOKEN = "access_token"
CLIENT_SECRET: 'clientSecret',
const API_KEY = "x-api-key";
GRANT_REFRESH_TOKEN = "refresh_token"
NEW_PASSWORD = "new_password"
CLIENT_SECRET = "client_secret_post"
KEY_API_KEY = "pref_api_key"
ACCESS_TOKEN: "urn:ietf:params:oauth:token-type:access_token",
SET_PASSWORD: 'SET_PASSWORD_REQUEST',
CONF_PASSWORD = "passwd"
OAUTH2_TOKEN_EXCHANGE: "oauth2_token_exchange",
EVENT_PASSWORD_CHANGED = "user.credentials.updated"
APP_SECRET_BACKEND=keychain
api_key: os.environ/VENDOR_KEY_2
sign(⏎    id_token=Secret(base64.b64encode(xml).rstrip(b"="))⏎)
load(keyfile=path, password=typed_phrase⏎)
{passwordReset:user?.must_reset===!0}
serviceAccountKey = "service_account"
ERRCODE_INVALID_PASSWORD = "28P01"
IOCTL_SETPASS = 0x80107447
private_key: "certs/server.key"
private_key = "id_ed25519"
DB_PASSWORD_ENCRYPTION=scram-sha-256
DB_PASSWORD_REQUIRED=true
WRONG_PASSWORD: "auth/wrong-password",
envPassword = "DB_PASSWORD"
STORAGE_KEY = "app-settings-v2"
existingSecret: postgres-creds
existingSecret: pg-main-2024
existingSecret: s3creds
credentialsSecret: bucket-writer
passwordSecret: pg-superuser
secretKey: postgres-password
imagePullSecret: regcred
  secret: ingress-tls
secretName: db-password
existingSecretPasswordKey: postgres-password
- name: DB_PASSWORD⏎  valueFrom:⏎    secretKeyRef:⏎      name: db⏎      key: password
- name: DB_PASSWORD_FILE⏎  value: /run/secrets/db
- name: TOKEN_TTL⏎  value: "3600"
isNew ? "Set password" : "Change"
isNew ? "Welcome, choose a password" : "Change"
isNew ? ‘Set ${who} password‘ : "Change"
type={hidden ? 'password' : 'email'}
a?"password":"other"
const v = ok ? password : "fallback";
label = isNew⏎  ? "Choose a password"⏎  : "Change"
find /var/lib/mysql -print
find . -name mysql -prune -o -print
mkdir /var/run/mysqld -pv
rsync -a mysql -progress
journalctl -u mongod -p err
cargo test login -p server
grep ldap -w config.txt
docker run --name mysql -p3306:3306 mysql
docker run -d mongo -p 27017:27017
mysql -u root -p shop
mysql --port 3306 --protocol tcp
ssh login -p 2222
curl -u "$USER:$PASS" https://api.test
docker login --password-stdin registry.test
openssl rsa -passin env:KEY_PASS
use --password to set it
give the ‘--password‘ flag as well
["tool", "--password", "--verbose"]
["tool", "--password", password]
parser.add_argument("--password", "-p", help="to log in")
.option("--password", "database login")
fields = ["password", "email"]
t("password", "Kennwort")
os.getenv("DB_PASSWORD", "")
define('DB_PASSWORD', getenv('DB_PASSWORD'));
PASSWORD_MIN_LENGTH=12
PASSWORD_HASHER=argon2id
PASSWORD_RESET_SUBJECT="Reset it"
PASSWORD_STRENGTH=medium
DB_PASSWORD_FILE=/run/secrets/db1
TOKEN_ENDPOINT=https://auth.test/oauth2/token
JWT_SECRET_ALGORITHM=HS256x
API_KEY_HEADER=X-Api-Key2
SECRET_ROTATION_DAYS=90
SECRET_STORE_REGION=eu-west-1
token_address = "0x«H40»"
password_changed_at: 2026-01-02T03:04:05Z
ENV PASSWORD_FILE /run/secrets/db
ENV DB_PASSWORD $DB_PASSWORD
ENV GPG_KEY «H40»
cache_key: «H64»
{"key":"«H64»"}
idempotency_key=«H32»
PUBLIC_KEY=«R44»
commit «H40»
"integrity": "sha512-«R86»=="
image@sha256:«H64»
{"next_page_token":"«R40»"}
--starting-token «R40»
{"id":"toolu_01«R22»"}
max_tokens=4096
"input_tokens": 12345678,
token := lexer.Next()
  password: string;
  password: str
  password: string|null
  token: Token,
connect(password=password, token=cfg.token)
connect(user=u,password=pw,host=h)
self.password = password
password = getpass()
secret = os.environ["APP_SECRET"]
if password == other {
input("Enter password: ")
log("password: "+pw+" was refused")
env = append(env, "PASSWORD="+pw)
showPassword: "Show",
forgotPassword: 'Forgot?',
confirmPassword: "Confirm",
errors.password = "Minimum 8 characters";
"password": "Contraseña",
'password' => 'required|min:8|confirmed',
password: '#password-input',
connect(⏎    password=user_input⏎)
password = pass1
password = raw_base64
secret: Uint8Array
password = newKey2
getSecret("prod-db-1a2b3c")
prompt.password("Again:")
PASSWORD=‘cat pw.txt‘
PASSWORD=$pw_1_2
DB_PASSWORD=${DB_PASSWORD:-}
def check(password):⏎    "Reports whether it is long."
"password": "Please enter at least 8 characters"
autocomplete="current-password"
<input type="password" name="password" value="">
<input name="password" value={password} />
PASSWORD=${DB_PASSWORD}
password: ${{ secrets.DB_PASSWORD }}
password: "{{ vault_password }}"
api_key: <your key>
API_KEY=your_api_key_here
password: "********"
Authorization: Bearer $TOKEN
postgres://app:${PASSWORD}@db/shop
https://host.test:8080/a@b
git@git.test:acme/shop.git
PWD=/home/me/shop
cat: /etc/passwd: Permission denied
root:x:0:0:root:/root:/bin/bash
- "127.0.0.1:5432:5432"
arn:aws:logs:*:*:log-group:shop:events
--- PASS: TestLogin2 (0.01s)
CREATE USER app WITH PASSWORD :'pw';
CREATE USER app WITH PASSWORD '${PW}';
password VARCHAR(255) NOT NULL,
a row is identified by 'name' alone
on this machine the password prompt appears twice
aws configure set region eu-west-1
id-token: write
credentials: "same-origin",
sk-learn-compatible-estimator
const fence = "-----BEGIN RSA PRIV·ATE KEY-----"
`
