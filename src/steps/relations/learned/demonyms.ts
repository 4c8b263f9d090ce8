// The countries that adjectives such as "Norwegian" stand for.

const LIST = `Afghan Afghanistan, Albanian Albania, Algerian Algeria, American United States, Angolan Angola,
Argentine Argentina, Argentinian Argentina, Armenian Armenia, Australian Australia, Austrian Austria,
Azerbaijani Azerbaijan, Bahamian Bahamas, Bahraini Bahrain, Bangladeshi Bangladesh, Barbadian Barbados,
Belarusian Belarus, Belgian Belgium, Bolivian Bolivia, Bosnian Bosnia and Herzegovina, Brazilian Brazil,
British United Kingdom, Bulgarian Bulgaria, Burmese Myanmar, Cambodian Cambodia, Cameroonian Cameroon,
Canadian Canada, Chadian Chad, Chilean Chile, Chinese China, Colombian Colombia, Costa_Rican Costa Rica,
Croatian Croatia, Cuban Cuba, Cypriot Cyprus, Czech Czech Republic, Danish Denmark, Dutch Netherlands,
Ecuadorian Ecuador, Egyptian Egypt, Emirati United Arab Emirates, English England, Eritrean Eritrea,
Estonian Estonia, Ethiopian Ethiopia, Fijian Fiji, Filipino Philippines, Finnish Finland, French France,
Gambian Gambia, Georgian Georgia, German Germany, Ghanaian Ghana, Greek Greece, Guatemalan Guatemala,
Guyanese Guyana, Haitian Haiti, Honduran Honduras, Hungarian Hungary, Icelandic Iceland, Indian India,
Indonesian Indonesia, Iranian Iran, Iraqi Iraq, Irish Ireland, Israeli Israel, Italian Italy,
Ivorian Ivory Coast, Jamaican Jamaica, Japanese Japan, Jordanian Jordan, Kazakh Kazakhstan, Kenyan Kenya,
Kuwaiti Kuwait, Latvian Latvia, Lebanese Lebanon, Liberian Liberia, Libyan Libya, Lithuanian Lithuania,
Macedonian North Macedonia, Malagasy Madagascar, Malawian Malawi, Malaysian Malaysia, Malian Mali,
Maltese Malta, Mexican Mexico, Moldovan Moldova, Mongolian Mongolia, Montenegrin Montenegro,
Moroccan Morocco, Mozambican Mozambique, Namibian Namibia, Nepalese Nepal, Nepali Nepal,
Nicaraguan Nicaragua, Nigerian Nigeria, North_Korean North Korea, Norwegian Norway, Omani Oman,
Pakistani Pakistan, Palestinian Palestine, Panamanian Panama, Paraguayan Paraguay, Peruvian Peru,
Philippine Philippines, Polish Poland, Portuguese Portugal, Puerto_Rican Puerto Rico, Qatari Qatar,
Romanian Romania, Russian Russia, Rwandan Rwanda, Salvadoran El Salvador, Samoan Samoa, Saudi Saudi Arabia,
Scottish Scotland, Senegalese Senegal, Serbian Serbia, Singaporean Singapore, Slovak Slovakia,
Slovene Slovenia, Slovenian Slovenia, Somali Somalia, South_African South Africa, South_Korean South Korea,
Soviet Soviet Union, Spanish Spain, Sri_Lankan Sri Lanka, Sudanese Sudan, Swedish Sweden, Swiss Switzerland,
Syrian Syria, Taiwanese Taiwan, Tanzanian Tanzania, Thai Thailand, Tongan Tonga, Tunisian Tunisia,
Turkish Turkey, Ugandan Uganda, Ukrainian Ukraine, Uruguayan Uruguay, Uzbek Uzbekistan,
Venezuelan Venezuela, Vietnamese Vietnam, Welsh Wales, Yemeni Yemen, Yugoslav Yugoslavia, Zambian Zambia,
Zimbabwean Zimbabwe`;

export const COUNTRIES: ReadonlyMap<string, string> = new Map(
  LIST.split(/,\s/).map((entry) => {
    const [adjective = "", ...country] = entry.split(" ");
    return [adjective.replace("_", " "), country.join(" ")];
  }),
);
