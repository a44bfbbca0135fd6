<?xml version="1.0"?>
<!DOCTYPE module PUBLIC "-//Checkstyle//DTD Checkstyle Configuration 1.3//EN"
    "https://checkstyle.org/dtds/configuration_1_3.dtd">

<!-- Layout only. A test of a VM may have good reason for an empty catch block or a finalizer. -->
<module name="Checker">
    <property name="charset" value="UTF-8"/>
    <module name="FileTabCharacter"/>
    <module name="NewlineAtEndOfFile"/>
    <module name="FileLength">
        <property name="max" value="700"/>
    </module>
    <module name="LineLength">
        <property name="max" value="120"/>
    </module>
    <module name="RegexpSingleline">
        <property name="format" value="\s$"/>
        <property name="message" value="Line ends in white space."/>
    </module>

    <module name="TreeWalker">
        <module name="AvoidStarImport">
            <property name="allowStaticMemberImports" value="true"/>
        </module>
        <module name="RedundantImport"/>
        <module name="UnusedImports"/>
        <module name="ModifierOrder"/>
        <module name="MultipleVariableDeclarations"/>
        <module name="NeedBraces"/>
        <module name="OneStatementPerLine"/>
        <module name="UpperEll"/>
    </module>
</module>
