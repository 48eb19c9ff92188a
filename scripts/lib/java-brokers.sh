# shellcheck shell=bash
# What the brokers that come as jars share.
# shellcheck source=scripts/lib/broker.sh
source "$(dirname "${BASH_SOURCE[0]}")/broker.sh"

sources=$root/tests/interop/brokers
jars=$cache/brokers-$(sha256sum <"$sources/pom.xml" | cut -c1-12)
# shellcheck disable=SC2034 # It is for the scripts that source this.
java=(java -Xmx512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp "$jars/*")

fetch_jars() {
  say "Fetching ActiveMQ Artemis and Apache Kafka into $jars"
  mvn --batch-mode --quiet --file "$sources/pom.xml" dependency:copy-dependencies \
    -DoutputDirectory="$jars" -DmarkersDirectory="$jars"
}

at_least 25 java --version || die "Java 25 is needed: get it from https://adoptium.net."
at_least 3.10 mvn --version || die "Maven 3.10 is needed: get it from https://maven.apache.org."
install_once "$jars" fetch_jars
