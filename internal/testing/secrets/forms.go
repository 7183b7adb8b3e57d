package secrets

const forms = `
DB_PASSWORD=«W»
export DB_PASSWORD="«W» «W»"
DB_PASSWORD="«W»"
DB_PASS=«W»
DB_PASSWORD_ROOT=«W»
DB_PASSWORD_REPORTING=«P»
JWT_SECRET_ADMIN=«W»
JWT_SECRET_MOBILE_APP=«R24»
API_KEY_OPENWEATHER=«H32»
GITHUB_TOKEN_CI=«R36»
const apiKeyWeather = "«H32»";
DB_PASSWORD_2=«W»
SMTP_PASSWORD_MAILER=«W»
JWT_SECRET_REFRESH=«W»-«W»
API_KEY_FOR_THE_WEATHER_SERVICE=«H32»
TOKEN_FORGE=«R16»
API_TOKEN_BACKEND=«H32»
DB_PASSWORD_SOURCE=«P»
JWT_SECRET=«W»_jwt_secret_«W»
"password": "Winter «W» is «W»"
password: 0x«H12»
password: «W»64
password: winter«W»24
password: «W»monkey7
API_KEYS=«R16»,«R16»
DB_PW=«P»
DB_PASSWORD=«P»Password
{"password": "Super«W»Password"}
AES_KEY="hex:«H32»"
'key' => 'base64:«R43»=',
SECRET_KEY = '(«R8»!@#«R8»'
APP_KEY=base64:«R43»=
MAILER_KEY=«H32»
hmac_key: «H64»
signerKey = "0x«H64»"
HEROKU_KEY=«H8»-0a1b-4c2d-9e3f-«H12»
SECRET_KEY_BASE=«H64»
AWS_SECRET_ACCESS_KEY=«R20»/«R19»
DB_PASSWORD=«W»&«W»
DB_PASSWORD=«P»;«P»
DB_PASSWORD=a&«P»
DB_PASSWORD=«P»&«W»=«W»
DB_PASSWORD=«P»)«P»,«P»|«P»
DB_PASSWORD=«P»é«P»
DB_PASSWORD=&«P»
DB_PASSWORD=«P»'«P»
DB_PASSWORD=«P»\-«P»
export DB_PASSWORD=«P»;«W»=«W»
password = «P»&«P»
db.password = «P»;«P»
spring.datasource.password: «P»&«P»
db.password=«P».«P»
password: «P».«P»
password: «P»(a)«P»
password: &shared «P»
POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-«W»}
  password: «P»&«P»;«W»
PGPASSWORD=«W» psql -h db
docker run -e MYSQL_ROOT_PASSWORD=«W» mysql
ENV DB_PASSWORD «W»
ENV API_TOKEN="«R24»"
ARG NPM_TOKEN=«R24»
setenv DB_PASSWORD «W»
set -gx API_KEY «R24»
$env:DB_PASSWORD = "«W»"
db:⏎  password: «W»⏎  port: 5432
password: "«W»"
client_secret: '«R24»'
password: >-⏎  «P»
    - POSTGRES_PASSWORD=«W»
    POSTGRES_PASSWORD: «P»
- name: DB_PASSWORD⏎  value: «W»
- name: DB_PASSWORD⏎  value: "«P»"
- name: API_KEY_MAPS⏎  value: «R24»
- name: DB_PASSWORD # rotated⏎  # by the job⏎  value: «W»
- name: DB_PASSWORD⏎  value: |⏎    «P»
- name: DB_PASSWORD⏎  value: «W»⏎  value: «W»
- {name: DB_PASSWORD, value: «P»}
{'name': 'DB_PASSWORD', 'value': '«W»'}
{⏎  "name": "DB_PASSWORD",⏎  "value": "«W»"⏎}
{"ParameterKey": "DBPassword", "ParameterValue": "«W»"}
name  = "db_password"⏎value = "«W»"
data:⏎  password: «R14»==
args:⏎  - --password⏎  - «W»
{"password": "«W»"}
{"user":"app","passwd":"«P»"}
{⏎  "accessToken": "«R32»"⏎}
{"auths":{"registry.test":{"auth":"«R32»"}}}
{"prod/db/password": "«P»"}
{'api_key': '«R24»'}
[client]⏎password = «P»
aws_secret_access_key = «R40»
spring.datasource.password=«W»
//registry.test/:_authToken=«R36»
<password>«W»</password>
<add key="ClearTextPassword" value="«W»" />
<property name="password" value="«P»"/>
Server=db;User Id=app;Password=«W»;Encrypt=true
AccountName=a;AccountKey=«R60»==;EndpointSuffix=test
host=db user=app password=«P» dbname=shop
jdbc:mysql://db/shop?user=app&password=«W»&ssl=true
postgres://app:«W»@db:5432/shop
mongodb+srv://app:«P»;«P»@cluster.test/shop
redis://:«W»@cache:6379
https://«R32»@git.test/a/b.git
https://api.test/v1?api_key=«R24»&page=2
define('DB_PASSWORD','«W»');
define( 'AUTH_KEY', '«R40»' );
define( "DB_PASSWORD" , "«W»" );
define('NONCE_SALT', '«R8»|+ $«R8»}~;«R8»^&@«R8»');
#define WIFI_PASSWORD "«W»"
char password[] = "«W»";
var password string = "«W»"
const API_KEY: &'static str = "«R24»";
password: str | None = "«W»"
const apiKey =⏎  "«R24»";
jwtSecret := []byte("«W»")
const secret = process.env.JWT_SECRET || "«W»";
source.setPassword("«P»");
{"hint":"Pet?","password":"«W»"}
**Password:** «P»
- **API key**: ‘«R24»‘
app:«W»@tcp(db:3306)/shop
os.environ["API_KEY"] = "«R24»"
os.getenv("DB_PASSWORD", "«W»")
os.Setenv("DB_PASSWORD", "«W»")
System.setProperty("trustStorePassword", "«W»");
'password' => '«W»',
password := "«W»"
val apiKey: String = "«R24»"
connect(host="db", password="«W»")
CREATE USER app WITH PASSWORD '«W»';
alter role app with login encrypted password '«W»';
CREATE ROLE app⏎  LOGIN PASSWORD '«P»';
CREATE USER 'app'@'%' IDENTIFIED BY '«W»';
ALTER USER root IDENTIFIED WITH caching_sha2_password BY '«W»';
CREATE LOGIN app WITH PASSWORD = '«P»';
CREATE USER app PASSWORD E'«P»';
CREATE USER app PASSWORD "«P»";
CREATE USER app PASSWORD '«W»''«W»';
CREATE USER app IDENTIFIED BY «P»;
SET PASSWORD = PASSWORD('«P»');
machine a.test login app password «W» machine b.test login app password «W» port 587
db.test:15432:shop:app:«W»\:«W»
aws configure set --profile ci aws_secret_access_key «R40»
AWS Secret Access Key [None]: «R40»
git config --global forge.token «R24»
machine api.test login app password «W»
machine api.test⏎  login app⏎  password «W»
db.test:5432:shop:app:«W»
*:*:*:postgres:«P»
echo "localhost:5433:*:app:«P»" >> ~/.pgpass
requirepass «W»
aws configure set aws_secret_access_key «R40»
aws configure set profile.ci.aws_session_token «R60»
npm config set //registry.test/:_authToken «R36»
mysql -u root -p«W» shop
/usr/bin/mysqldump -uroot -p'«W» «W»' shop
mysql -h db \⏎  -u root \⏎  -p«P»
tool --password «W»
tool --api-key=«R24» run
["mysql","--password","«W»"]
['mysql', '-u', 'root', '-p«W»']
[⏎  "psql",⏎  "--password",⏎  "«W»"⏎]
exec.Command("sshpass", "-p", "«W»", "ssh")
["curl", "-u", "app:«W»", "https://api.test"]
curl -u app:«W» https://api.test
docker login -u app -p «W» registry.test
redis-cli -h cache -a «W» ping
mongosh -u app -p «W»
sqlcmd -S db -U sa -P '«P»'
ldapsearch -x -D cn=admin -w «W»
smbclient //files/share -U app%«W»
keytool -list -storepass «P»
openssl rsa -in a.pem -passin pass:«W»
kubectl create secret generic db --from-literal=password=«P»
Authorization: Bearer «R32»
curl -H 'Authorization: Basic «R22»==' https://api.test
X-Api-Key: «R32»
PRIVATE-TOKEN: «R20»
Cookie: sid=«R32»; theme=dark
got ey·J«R17».ey·J«R30».«R43»
-----BEGIN RSA PRIV·ATE KEY-----⏎«R64»⏎«R64»⏎«R22»==⏎-----END RSA PRIV·ATE KEY-----
-----BEGIN OPENSSH PRIV·ATE KEY-----⏎«R70»⏎«R70»
«R64»⏎«R64»⏎-----END EC PRIV·ATE KEY-----
use sk-·ant-api03-«R60»
use sk-·proj-«R60»
use gh·p_«R36»
use github·_pat_«R22»_«R59»
use gl·pat-«R20»
use AK·IA«U16»
use AI·za«R35»
use xo·xb-1234567890-«R24»
use sk·_live_«R24»
use np·m_«R36»
use h·f_«R34»
use da·pi«H32»
use S·G.«R22».«R43»
use hv·s.«R90»
use sntr·yu_«H64»
post to https://hooks.sl·ack.com/services/T0A1B2C3D/B0A1B2C3D/«R24»
`
