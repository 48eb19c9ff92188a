# shellcheck shell=bash
# Builds small Java programs against jars from Maven Central.
# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

fetch_jars() {
  at_least 3.10 mvn --version || die "Maven 3.10 is needed: get it from https://maven.apache.org."
  say "Fetching the jars of $1 into $jars"
  mvn --batch-mode --quiet --ignore-transitive-repositories --file "$1" \
    dependency:copy-dependencies -DoutputDirectory="$jars"
}

compile_java() {
  # Storm and Flink serialize operators only to copy them, and their jars name jars and classes that are absent.
  javac --release 25 -Xlint:all,-serial,-path,-classfile -Werror -proc:none -cp "$jars/*" -d "$classes" "$1"/*.java
  find "$1" -type f ! -name '*.java' -exec cp --target-directory="$classes" {} +
}

# build_java NAME FOLDER: exports a CLASSPATH of what is in FOLDER/java and the dependencies of
# FOLDER/pom.xml, which are in $jars.
build_java() {
  at_least 25 java --version || die "Java 25 is needed: get a JDK from https://adoptium.net."
  jars=$cache/$1-$(sha256sum <"$2/pom.xml" | cut -c1-16)
  classes=$cache/$1-classes-$(cat "$2"/{pom.xml,java/*} | sha256sum | cut -c1-16)
  install_once "$jars" fetch_jars "$2/pom.xml"
  install_once "$classes" compile_java "$2/java"
  export CLASSPATH="$classes:$jars/*"
}
